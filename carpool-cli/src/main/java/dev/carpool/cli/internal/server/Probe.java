package dev.carpool.cli.internal.server;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;

import dev.carpool.cli.internal.output.Text;
import dev.carpool.redis.RedisUrl;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.IOUtils;
import redis.clients.jedis.util.SafeEncoder;

/**
 * One read-only connection, made step by step so that a failure names its step. Every step has the
 * same deadline, and a step that fails throws {@link ProbeFailure}.
 */
public final class Probe implements AutoCloseable {
  private final Target target;
  private final Duration timeout;
  private final Diagnosis diagnosis;
  private Socket tcp = new Socket();
  private Socket stream = tcp;
  private final Connection connection = new Connection(() -> stream);

  private Probe(Target target, Duration timeout) {
    this.target = target;
    this.timeout = timeout;
    this.diagnosis = new Diagnosis(target, timeout);
  }

  /** Resolves, connects, shakes hands, logs in and selects, telling of each step that passes. */
  public static Probe open(Target target, Duration timeout, Consumer<Finding> passed) {
    var probe = new Probe(target, timeout);
    try {
      probe.connect(passed);
      probe.logIn(passed);
      return probe;
    } catch (RuntimeException e) {
      probe.close();
      throw e;
    }
  }

  /** Times up to this many PINGs in nanoseconds, starting none after the budget is spent. */
  public long[] ping(int count, Duration budget) {
    long[] times = new long[count];
    long start = System.nanoTime();
    int done = 0;
    do {
      times[done++] = step("latency", this::timePing);
    } while (done < count && System.nanoTime() - start < budget.toNanos());
    return Arrays.copyOf(times, done);
  }

  /** The fields of INFO; none if the server denies it. */
  public ServerInfo info() {
    return ServerInfo.parse(text(Command.INFO).orElse(""));
  }

  /** One setting of the server, unless it denies CONFIG or hides that setting. */
  public Optional<Long> setting(String name) {
    return ask(Command.CONFIG, "GET", name)
        .filter(reply -> reply instanceof List<?> pair && pair.size() == 2)
        .flatMap(pair -> ServerInfo.parseNumber(String.valueOf(((List<?>) pair).getLast())));
  }

  /** A reply that is a string or a number, unless the server denies the command. */
  public Optional<String> text(Command command, String... arguments) {
    return ask(command, arguments).map(Object::toString);
  }

  /** A reply that is an array of arrays, unless the server denies the command. */
  public Optional<List<List<?>>> rows(Command command, String... arguments) {
    return ask(command, arguments)
        .filter(List.class::isInstance)
        .map(reply ->
            ((List<?>) reply)
                .stream()
                    .filter(List.class::isInstance)
                    .<List<?>>map(row -> (List<?>) row)
                    .toList());
  }

  /** The error with which the server refuses a command, if it does. */
  public Optional<String> refusal(Command command, String... arguments) {
    return attempt(command, arguments) instanceof JedisDataException error
        ? Optional.of(Text.reason(error))
        : Optional.empty();
  }

  /** Closing beneath TLS sends nothing, so it cannot wait, and it ends a step that overran. */
  @Override
  public void close() {
    IOUtils.closeQuietly(tcp);
  }

  private void connect(Consumer<Finding> passed) {
    RedisUrl url = target.url();
    InetAddress[] addresses = step(Diagnosis.DNS, () -> InetAddress.getAllByName(url.host()));
    String resolved =
        Arrays.stream(addresses).map(InetAddress::getHostAddress).collect(joining(", "));
    passed.accept(Finding.ok(Diagnosis.DNS, url.host() + " is " + resolved));

    for (int i = 0; !tcp.isConnected(); i++) {
      var address = new InetSocketAddress(addresses[i], url.port());
      try {
        long nanos = step(Diagnosis.CONNECT, () -> timeConnect(address));
        String where = addresses[i].getHostAddress() + " port " + url.port();
        passed.accept(Finding.ok(Diagnosis.CONNECT, where + " in " + Text.millis(nanos / 1e6)));
      } catch (ProbeFailure e) {
        if (i == addresses.length - 1) {
          throw e;
        }
        close();
        tcp = new Socket();
      }
    }

    SslOptions options = target.tls();
    if (options == null) {
      stream = tcp;
      passed.accept(Finding.ok(Diagnosis.TLS, "not used"));
    } else {
      SSLSocket tls = layer(options);
      stream = tls;
      passed.accept(step(Diagnosis.TLS, () -> TlsCheck.shakeHands(tls, options)));
    }
  }

  /** Outside the step's deadline, which is the server's: loading certificates takes a while. */
  private SSLSocket layer(SslOptions options) {
    try {
      var factory = options.createSslContext().getSocketFactory();
      var tls =
          (SSLSocket) factory.createSocket(tcp, target.url().host(), target.url().port(), true);
      tls.setSSLParameters(options.getSslParameters());
      return tls;
    } catch (IOException | GeneralSecurityException e) {
      throw new ProbeFailure(diagnosis.of(Diagnosis.TLS, e));
    }
  }

  private void logIn(Consumer<Finding> passed) {
    String user = target.user();
    String password = target.password();
    if (password != null) {
      String[] credentials = user == null ? new String[] {password} : new String[] {user, password};
      step(Diagnosis.AUTH, () -> call(Command.AUTH, credentials));
    }
    step(Diagnosis.PING, this::ping);
    passed.accept(
        Finding.ok(Diagnosis.AUTH, password == null ? "none needed" : "password accepted"));
    if (target.database() != 0) {
      step(Diagnosis.DATABASE, () -> call(Command.SELECT, String.valueOf(target.database())));
      passed.accept(Finding.ok(Diagnosis.DATABASE, target.database() + " exists"));
    }
  }

  private long timeConnect(InetSocketAddress address) throws IOException {
    tcp.setTcpNoDelay(true);
    long start = System.nanoTime();
    tcp.connect(address);
    return System.nanoTime() - start;
  }

  private long timePing() {
    long start = System.nanoTime();
    ping();
    return System.nanoTime() - start;
  }

  /** A server that denies PING, or cannot save, still serves; the checks that follow say so. */
  private Object ping() {
    try {
      return call(Command.PING);
    } catch (JedisDataException refusal) {
      if (Text.reason(refusal).matches("(?s)(NOPERM|MISCONF|ERR unknown command).*")) {
        return refusal;
      }
      throw refusal;
    }
  }

  private Optional<Object> ask(Command command, String... arguments) {
    return Optional.ofNullable(attempt(command, arguments))
        .filter(reply -> !(reply instanceof JedisDataException));
  }

  /** Returns the reply with its strings decoded, or the error that the server sent instead. */
  private @Nullable Object attempt(Command command, String... arguments) {
    return step(
        command.name().toLowerCase(Locale.ROOT),
        () -> {
          try {
            return SafeEncoder.encodeObject(call(command, arguments));
          } catch (JedisDataException refusal) {
            return refusal;
          }
        });
  }

  private Object call(Command command, String... arguments) {
    return connection.executeCommand(
        new CommandArguments(command).addObjects((Object[]) arguments));
  }

  /** On a thread of its own, since neither a look-up nor a trickling reply has a timeout. */
  private <T> T step(String check, Callable<T> work) {
    var task = new FutureTask<>(work);
    var thread = new Thread(task, "carpool-probe");
    thread.setDaemon(true);
    thread.start();
    try {
      return task.get(timeout.toNanos(), NANOSECONDS);
    } catch (ExecutionException e) {
      throw new ProbeFailure(diagnosis.of(check, Objects.requireNonNull(e.getCause())));
    } catch (TimeoutException e) {
      throw new ProbeFailure(diagnosis.of(check, e));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted", e);
    }
  }
}
