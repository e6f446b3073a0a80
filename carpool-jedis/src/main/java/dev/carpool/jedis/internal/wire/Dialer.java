package dev.carpool.jedis.internal.wire;

import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import javax.net.ssl.SSLSocket;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.HostAndPortMapper;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Opens wires to one address, and knows every socket that it opened until that is closed. */
public final class Dialer implements AutoCloseable {
  // A subscriber or an endless BLPOP has no deadline, and the usual keepalive takes two hours.
  private static final int KEEPALIVE_IDLE_SECONDS = 15;
  private static final int KEEPALIVE_INTERVAL_SECONDS = 5;
  private static final int KEEPALIVE_PROBES = 3;

  private final HostAndPort address;
  private final ClientSettings settings;
  private final Watchdog watchdog;
  private final Set<GuardedSocket> sockets = ConcurrentHashMap.newKeySet();
  private final Consumer<Wire> greeting;
  private volatile boolean closed;

  /** The greeting runs on each new wire after the handshake, and refuses it by throwing. */
  public Dialer(
      HostAndPort address, ClientSettings settings, Watchdog watchdog, Consumer<Wire> greeting) {
    this.greeting = greeting;
    this.address = address;
    this.settings = settings;
    this.watchdog = watchdog;
  }

  /** Resolves the name and asks for the credentials anew each time. A failure leaves no socket. */
  public Wire dial() throws IOException, GeneralSecurityException {
    JedisClientConfig config = settings.config();
    HostAndPort target = mapped(config.getHostAndPortMapper());
    long connectTimeout = Nanos.ofTimeout(config.getConnectionTimeoutMillis());
    // With no limit here, a silent server would keep the socket and its thread for ever.
    long replyTimeout =
        settings.socketTimeout() == Nanos.NEVER ? connectTimeout : settings.socketTimeout();
    GuardedSocket socket = connect(target, connectTimeout);
    try {
      Socket stream = socket.tcp;
      if (Tls.isWanted(config)) {
        SSLSocket tls = Tls.layer(socket.tcp, target, config);
        long timeout =
            connectTimeout == Nanos.NEVER ? replyTimeout : Math.max(connectTimeout, replyTimeout);
        socket.reading.limit(timeout, Wire.FROM_FIRST_WAIT, Nanos.NEVER);
        socket.reading.guard(() -> Tls.shakeHands(tls, target, config));
        stream = tls;
      }
      socket.reading.limit(replyTimeout, Wire.FROM_FIRST_WAIT, Nanos.NEVER);
      Handshake handshake = new Handshake(stream, socket.reading, config);
      handshake.perform();
      if (settings.settleProtocol(handshake.getRedisProtocol()) != handshake.getRedisProtocol()) {
        throw new JedisConnectionException("The protocol was settled during the handshake");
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
    List<InetAddress> hosts = Arrays.asList(InetAddress.getAllByName(target.getHost()));
    Collections.shuffle(hosts);
    for (InetAddress host : hosts.subList(1, hosts.size())) {
      try {
        return connect(new InetSocketAddress(host, target.getPort()), timeout);
      } catch (IOException tryTheNext) {
        // The last address reports the failure.
      }
    }
    return connect(new InetSocketAddress(hosts.get(0), target.getPort()), timeout);
  }

  private GuardedSocket connect(InetSocketAddress target, long timeout) throws IOException {
    GuardedSocket socket = new GuardedSocket(watchdog);
    sockets.add(socket);
    watchdog.watch(socket);
    try {
      if (closed) {
        throw new SocketException("The pool is closed");
      }
      keepAlive(socket.tcp);
      socket.tcp.setTcpNoDelay(true);
      // Closing drops unsent bytes, so that the kernel does not deliver a command that timed out.
      socket.tcp.setSoLinger(true, 0);
      socket.reading.limit(timeout, Wire.FROM_FIRST_WAIT, timeout);
      socket.reading.guard(() -> {
        socket.tcp.connect(target);
        return 0;
      });
      return socket;
    } catch (SocketTimeoutException late) {
      discard(socket);
      throw new SocketTimeoutException("Connect timed out");
    } catch (Throwable failure) {
      discard(socket);
      throw failure;
    }
  }

  private static void keepAlive(Socket tcp) throws IOException {
    tcp.setKeepAlive(true);
    // Older JDKs have these options on Linux and macOS only.
    if (tcp.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
      tcp.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
      tcp.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, KEEPALIVE_INTERVAL_SECONDS);
      tcp.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, KEEPALIVE_PROBES);
    }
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
