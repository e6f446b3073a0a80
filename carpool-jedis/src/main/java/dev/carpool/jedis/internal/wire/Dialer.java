package dev.carpool.jedis.internal.wire;

import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.HostAndPortMapper;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisProtocol;

/** Opens wires to one address, and knows every socket that it opened until that is closed. */
public final class Dialer implements AutoCloseable {
  private static final String CONNECT_TIMED_OUT = "Connect timed out";
  private static final int MOST_CAUSES = 16;

  // Early probes keep a middlebox's flow, and draw a reset from a host that has restarted. Silence
  // ends the socket only after 15 minutes, as it would with unacknowledged data. The options go by
  // name, since their module, jdk.net, may be absent.
  private static final Map<String, Integer> KEEPALIVE =
      Map.of("TCP_KEEPIDLE", 15, "TCP_KEEPINTERVAL", 15, "TCP_KEEPCOUNT", 60);

  private final HostAndPort address;
  private final ClientSettings settings;
  private final SocketContext context;
  private final Set<GuardedSocket> sockets = ConcurrentHashMap.newKeySet();
  private final Consumer<Wire> greeting;
  private volatile boolean closed;

  /** The greeting runs on each new wire after the handshake, and refuses it by throwing. */
  public Dialer(
      HostAndPort address,
      ClientSettings settings,
      SocketContext context,
      Consumer<Wire> greeting) {
    this.greeting = greeting;
    this.address = address;
    this.settings = settings;
    this.context = context;
  }

  /** Resolves the name and asks for the credentials anew each time. A failure leaves no socket. */
  public Wire dial() throws IOException, GeneralSecurityException {
    long start = Nanos.now();
    while (true) {
      try {
        Wire wire = dialOnce();
        if (wire != null) {
          return wire;
        }
      } catch (IOException | RuntimeException failure) {
        // Another connection has just worked, so the next is likely to; unless only old ones do.
        if (causes(failure).noneMatch(GuardedSocket.DeadSocketException.class::isInstance)
            || Nanos.now() - start >= settings.socketTimeout()) {
          throw failure;
        }
      }
    }
  }

  /** Tells whether a failure comes from a server that was reached and did not answer in time. */
  public static boolean isSilence(Throwable failure) {
    return causes(failure)
        .anyMatch(cause ->
            cause instanceof SocketTimeoutException
                && !CONNECT_TIMED_OUT.equals(cause.getMessage()));
  }

  /** Tells whether a failure to connect shows a server that is down or silent. */
  public static boolean isOutage(Throwable failure) {
    return causes(failure)
        .anyMatch(
            cause -> cause instanceof SocketTimeoutException || cause instanceof ConnectException);
  }

  private static Stream<Throwable> causes(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MOST_CAUSES);
  }

  /** Returns null if another protocol was settled on during the handshake. */
  private @Nullable Wire dialOnce() throws IOException, GeneralSecurityException {
    JedisClientConfig config = settings.config();
    HostAndPort target = mapped(config.getHostAndPortMapper());
    long longest = context.longestStep();
    long connectTimeout = Math.min(longest, Nanos.ofTimeout(config.getConnectionTimeoutMillis()));
    long replyTimeout = Math.min(longest, settings.socketTimeout());
    GuardedSocket socket = connect(target, connectTimeout);
    try {
      Socket stream = socket.tcp;
      if (Tls.isWanted(config)) {
        SSLSocket tls = Tls.layer(socket.tcp, target, config);
        // The timeout is for silence, and this one step takes up to two round trips.
        socket.reading.limit(Nanos.plus(replyTimeout, replyTimeout / 2));
        socket.reading.guard(() -> Tls.shakeHands(tls, target, config));
        stream = tls;
      }
      socket.reading.limit(replyTimeout);
      Handshake handshake = new Handshake(stream, socket.reading, config);
      handshake.perform();
      boolean negotiated = config.getRedisProtocol() == null && config.isAutoNegotiateProtocol();
      RedisProtocol spoken = handshake.getRedisProtocol();
      if (settings.settleProtocol(spoken) != spoken && negotiated) {
        discard(socket);
        return null;
      }
      Wire wire = new Wire(socket, stream, handshake, () -> sockets.remove(socket));
      greeting.accept(wire);
      return wire;
    } catch (Throwable failure) {
      discard(socket);
      throw failure;
    }
  }

  private HostAndPort mapped(@Nullable HostAndPortMapper mapper) {
    HostAndPort mapped = mapper == null ? null : mapper.getHostAndPort(address);
    return mapped == null ? address : mapped;
  }

  private GuardedSocket connect(HostAndPort target, long timeout) throws IOException {
    List<InetSocketAddress> addresses = new ArrayList<>();
    for (InetAddress host : InetAddress.getAllByName(target.getHost())) {
      addresses.add(new InetSocketAddress(host, target.getPort()));
    }
    Collections.shuffle(addresses);
    return AddressRace.run(
        addresses,
        this::newSocket,
        (socket, one) -> connect(socket, one, timeout),
        this::discard,
        context.workers());
  }

  private GuardedSocket newSocket() {
    GuardedSocket socket = new GuardedSocket(context);
    sockets.add(socket);
    context.watchdog().watch(socket);
    return socket;
  }

  private void connect(GuardedSocket socket, InetSocketAddress target, long timeout)
      throws IOException {
    if (closed) {
      throw new SocketException("The pool is closed");
    }
    keepAlive(socket.tcp);
    socket.tcp.setTcpNoDelay(true);
    // Closing drops unsent bytes, so that the kernel does not deliver a command that timed out.
    socket.tcp.setSoLinger(true, 0);
    socket.writing.limit(timeout);
    try {
      socket.writing.guard(() -> {
        socket.tcp.connect(target);
        return 0;
      });
    } catch (SocketTimeoutException _) {
      throw new SocketTimeoutException(CONNECT_TIMED_OUT);
    }
  }

  private static void keepAlive(Socket tcp) throws IOException {
    tcp.setKeepAlive(true);
    for (SocketOption<?> option : tcp.supportedOptions()) {
      Integer value = KEEPALIVE.get(option.name());
      if (value != null) {
        set(tcp, option, value);
      }
    }
  }

  private static <T> void set(Socket tcp, SocketOption<T> option, Object value) throws IOException {
    tcp.setOption(option, option.type().cast(value));
  }

  private void discard(GuardedSocket socket) {
    socket.close();
    sockets.remove(socket);
  }

  /** Closes every socket, in use or still connecting, and refuses more. */
  @Override
  public void close() {
    closed = true;
    sockets.forEach(this::discard);
  }
}
