package dev.carpool.testing;

import static java.util.stream.Collectors.joining;

import dev.carpool.launcher.ReservedPort;
import dev.carpool.launcher.ServerProcess;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A real Redis or Valkey process on a free loopback port, with DEBUG enabled and nothing saved. It
 * ends on {@link #close()} or with the JVM. The program is {@code CARPOOL_SERVER}, else {@code
 * redis-server} or {@code valkey-server} from {@code PATH}.
 *
 * <p>{@link #command} and its relatives share one plain connection, opened on first use and kept,
 * so they go on working at {@code maxclients} and after a password change. If the server hangs up
 * in mid-command, the command goes once more on a new connection: Sentinel kills every client of a
 * node whose role it changes, at a moment that no test controls.
 */
public final class RedisServer implements AutoCloseable {
  private static final String DEFAULTS =
      """
      enable-debug-command local
      repl-diskless-sync-delay 0
      """;

  private final ServerProcess process;
  private final @Nullable ReservedPort tlsPort;
  private final @Nullable String password;
  private @Nullable AdminConnection admin;
  private volatile boolean frozen;
  private volatile boolean killed;

  private RedisServer(String config, @Nullable ReservedPort tlsPort, List<String> arguments) {
    this.process = ServerProcess.start(DEFAULTS + config, arguments);
    this.tlsPort = tlsPort;
    int option = arguments.indexOf("--requirepass");
    this.password = option < 0 ? null : arguments.get(option + 1);
  }

  /** Starts a server with arguments such as {@code "--requirepass", "secret"}. */
  public static RedisServer start(String... extraArgs) {
    return startWithConfig("", extraArgs);
  }

  /** Starts a server with more lines in its configuration file, as {@code --sentinel} needs. */
  public static RedisServer startWithConfig(String config, String... extraArgs) {
    return new RedisServer(config, null, List.of(extraArgs));
  }

  /** Starts a server whose {@link #port()} speaks TLS and asks for no client certificate. */
  public static RedisServer startTls(Identity identity, String... extraArgs) {
    return startTls(identity, false, extraArgs);
  }

  /** Starts a TLS server that demands a client certificate from its own authority. */
  public static RedisServer startMutualTls(Identity identity, String... extraArgs) {
    return startTls(identity, true, extraArgs);
  }

  private static RedisServer startTls(Identity identity, boolean mutual, String... extraArgs) {
    ReservedPort port = ReservedPort.reserve();
    String config =
        identity.serverConfig()
            + ("tls-port " + port.number() + "\n")
            + ("tls-auth-clients " + (mutual ? "yes" : "no"));
    try {
      return new RedisServer(config, port, List.of(extraArgs));
    } catch (RuntimeException e) {
      port.close();
      throw e;
    }
  }

  public String host() {
    return ReservedPort.HOST;
  }

  /** The port for clients: the TLS one, if the server was started with TLS. */
  public int port() {
    return tlsPort == null ? plainPort() : tlsPort.number();
  }

  /** The port without TLS, which a TLS server has too. */
  public int plainPort() {
    return process.port();
  }

  /** {@code redis://127.0.0.1:port}, or {@code rediss://} with TLS; without credentials. */
  public String url() {
    return (tlsPort == null ? "redis://" : "rediss://") + host() + ":" + port();
  }

  public long pid() {
    return process.pid();
  }

  /** What the server has logged. */
  public String log() {
    return process.log();
  }

  /** Sends SIGSTOP, as {@code docker pause} does: sockets stay open and nothing answers. */
  public void freeze() {
    frozen = true;
    process.freeze();
  }

  /** Sends SIGCONT. */
  public void thaw() {
    process.thaw();
    frozen = false;
  }

  /**
   * Keeps the server busy with DEBUG SLEEP from another client, and returns once that has begun.
   * New connections are accepted by the kernel, and nothing is answered.
   */
  public Stall stall(Duration length) {
    try {
      return Stall.begin(connect(), connect(), length);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot stall " + url(), e);
    }
  }

  /** Sends SIGKILL and waits until the process is gone. The port stays reserved. */
  public void kill() {
    killed = true;
    process.kill();
  }

  /** Kills the server if it runs, and starts it again with the same port and directory. */
  public void restart() {
    process.restart();
    frozen = false;
    killed = false;
  }

  /** False from {@link #freeze} or {@link #kill} until that is undone. */
  boolean isRunning() {
    return !frozen && !killed;
  }

  /**
   * Runs a command and gives its reply as {@code redis-cli --raw} prints it: an array one item a
   * line, and nil as the empty string.
   *
   * @throws IllegalStateException on an error reply, with its text
   */
  public String command(String... command) {
    return text(reply(command));
  }

  /** Runs a command and gives its reply as a String, a Long, a List of those, or null. */
  public synchronized @Nullable Object reply(String... command) {
    try {
      try {
        return admin().call(command);
      } catch (EOFException | SocketException hungUp) {
        return admin().call(command);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(command[0] + " failed on " + url(), e);
    }
  }

  /** One field of INFO, such as {@code role} or {@code total_connections_received}. */
  public String info(String field) {
    return field(command("INFO", "everything"), field);
  }

  /** One field of a reply in the form of INFO's. */
  static String field(String info, String name) {
    return info.lines()
        .filter(line -> line.startsWith(name + ":"))
        .map(line -> line.substring(name.length() + 1))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("INFO has no field " + name));
  }

  /** How many clients are connected, not counting the connection that asks. */
  public int clients() {
    return Integer.parseInt(info("connected_clients")) - 1;
  }

  /** How often the server has run a command, such as {@code ping} or {@code client|setname}. */
  public long calls(String command) {
    String prefix = "cmdstat_" + command.toLowerCase(Locale.ROOT) + ":calls=";
    return command("INFO", "commandstats")
        .lines()
        .filter(line -> line.startsWith(prefix))
        .mapToLong(line -> Long.parseLong(line.substring(prefix.length(), line.indexOf(','))))
        .sum();
  }

  @Override
  public void close() {
    // The process goes first, so that a call waiting on a frozen server ends and frees the lock.
    process.close();
    if (tlsPort != null) {
      tlsPort.close();
    }
    try {
      disconnect();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return url();
  }

  private AdminConnection admin() throws IOException {
    if (admin != null && admin.isUsable()) {
      return admin;
    }
    disconnect();
    admin = connect();
    return admin;
  }

  private AdminConnection connect() throws IOException {
    var fresh = new AdminConnection(plainPort());
    try {
      if (password != null) {
        fresh.call("AUTH", password);
      }
    } catch (IllegalStateException refused) {
      fresh.close();
      throw refused;
    }
    return fresh;
  }

  private synchronized void disconnect() throws IOException {
    if (admin != null) {
      admin.close();
      admin = null;
    }
  }

  private static String text(@Nullable Object reply) {
    if (reply instanceof List<?> items) {
      return items.stream().map(RedisServer::text).collect(joining("\n"));
    }
    return reply == null ? "" : reply.toString();
  }
}
