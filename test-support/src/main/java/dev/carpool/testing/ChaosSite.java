package dev.carpool.testing;

import static java.time.Duration.ofMillis;

import dev.carpool.launcher.ReservedPort;
import java.util.List;
import java.util.Random;

/**
 * Two servers behind one address, and every fault that can befall them. One server is the primary
 * and the other refuses writes. Each keeps its data through a kill, and they never copy it to each
 * other, so a write that ran once is on exactly one of them.
 */
public final class ChaosSite implements AutoCloseable {
  /** The user whose password the site changes. */
  public static final String USER = "app";

  private static final String FIRST_PASSWORD = "password";
  private static final String CONFIG =
      """
      appendonly yes
      appendfsync no
      user app on >%s ~* &* +@all
      """
          .formatted(FIRST_PASSWORD);

  private final Random random;
  private final ReservedPort nowhere = ReservedPort.reserve();
  private RedisServer primary = RedisServer.startWithConfig(CONFIG);
  private RedisServer standby = RedisServer.startWithConfig(CONFIG);
  private final FaultProxy proxy = FaultProxy.start(primary);
  private volatile String password = FIRST_PASSWORD;

  ChaosSite(Random random) {
    this.random = random;
    demote(standby);
  }

  /** The address that clients connect to. */
  public FaultProxy proxy() {
    return proxy;
  }

  /** What a credentials provider would give now. It lags the servers during a rotation. */
  public String password() {
    return password;
  }

  public List<RedisServer> servers() {
    return List.of(primary, standby);
  }

  /** Returns one of each fault. A fault is over when it returns, but for the sockets it killed. */
  List<Runnable> faults() {
    return List.of(
        () -> during(primary::freeze, primary::thaw),
        () -> during(primary::kill, this::restart),
        () -> during(() -> limitClients(4), () -> limitClients(1000)),
        () -> during(() -> proxy.delay(ofMillis(random.nextInt(1, 100))), proxy::heal),
        () -> during(() -> proxy.throttle(random.nextInt(1000, 100_000)), proxy::heal),
        () -> during(() -> proxy.dropIdleAfter(ofMillis(random.nextInt(5, 100))), proxy::heal),
        () -> reconnectWhile(() -> proxy.refuseNew(true)),
        () -> reconnectWhile(() -> proxy.blackHoleNew(true)),
        proxy::blackHole,
        proxy::dropReplies,
        proxy::cutAll,
        this::cutReplies,
        this::failOver,
        this::rotatePassword,
        () -> primary.command("DEBUG", "SLEEP", "0.2"));
  }

  private void during(Runnable begin, Runnable end) {
    begin.run();
    pause(random.nextInt(50, 700));
    end.run();
  }

  private void reconnectWhile(Runnable fault) {
    fault.run();
    during(proxy::cutAll, proxy::heal);
  }

  private void cutReplies() {
    for (int i = 0; i < 10; i++) {
      proxy.cutReplyAfter(random.nextInt(60));
      pause(20);
    }
  }

  private void restart() {
    primary.restart();
    setPassword(primary, password);
    while (!primary.info("loading").equals("0")) {
      pause(25);
    }
  }

  private void limitClients(int most) {
    primary.command("CONFIG", "SET", "maxclients", Integer.toString(most));
    primary.command("CLIENT", "KILL", "USER", USER);
  }

  private void failOver() {
    RedisServer old = primary;
    demote(old);
    primary = standby;
    standby = old;
    during(() -> primary.command("REPLICAOF", "NO", "ONE"), () -> proxy.repoint(primary));
  }

  private void demote(RedisServer server) {
    server.command("REPLICAOF", ReservedPort.HOST, Integer.toString(nowhere.number()));
  }

  private void rotatePassword() {
    String next = "password" + random.nextInt();
    servers().forEach(server -> setPassword(server, next));
    during(proxy::cutAll, () -> password = next);
  }

  private static void setPassword(RedisServer server, String password) {
    server.command("ACL", "SETUSER", USER, "resetpass", ">" + password);
  }

  static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted between faults", e);
    }
  }

  @Override
  public void close() {
    try (nowhere;
        proxy) {
      servers().forEach(RedisServer::close);
    }
  }
}
