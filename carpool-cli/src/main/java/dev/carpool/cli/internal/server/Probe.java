package dev.carpool.cli.internal.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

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
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import javax.net.ssl.SSLSocket;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.IOUtils;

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
  public Map<String, String> info() {
    return ask("info", Command.INFO)
        .map(reply -> new String((byte[]) reply, UTF_8))
        .orElse("")
        .lines()
        .map(line -> line.split(":", 2))
        .filter(field -> field.length == 2)
        .collect(toMap(field -> field[0], field -> field[1], (first, second) -> first));
  }

  /** One setting of the server, unless it denies CONFIG or hides that setting. */
  public Optional<String> setting(String name) {
    return ask(name, Command.CONFIG, "GET", name)
        .map(reply -> reply instanceof List<?> pair && pair.size() == 2 ? pair.get(1) : null)
        .map(value -> new String((byte[]) value, UTF_8));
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
    String user = target.url().user();
    String password = target.password();
    if (password != null) {
      String[] credentials = user == null ? new String[] {password} : new String[] {user, password};
      step(Diagnosis.AUTH, () -> call(Command.AUTH, credentials));
    }
    step(Diagnosis.PING, () -> call(Command.PING));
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
    call(Command.PING);
    return System.nanoTime() - start;
  }

  private Optional<Object> ask(String check, Command command, String... arguments) {
    return step(
        check,
        () -> {
          try {
            return Optional.ofNullable(call(command, arguments));
          } catch (JedisDataException denied) {
            return Optional.empty();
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
