package dev.carpool.testing;

import static dev.carpool.testing.Fleet.check;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A primary, its replicas and three Sentinels with a quorum of two. A failover runs at Sentinel's
 * own pace; only the waits for readiness are hurried.
 */
public final class SentinelGroup implements AutoCloseable {
  /** The name under which the Sentinels know the primary. */
  public static final String NAME = "mymaster";

  private static final int SENTINELS = 3;
  private static final Duration FAILOVER_TIMEOUT = Duration.ofSeconds(4);
  private static final String DEFAULT_USER = "default";

  private final Fleet nodes;
  private final Fleet sentinels;
  private final boolean sentinelTls;

  private SentinelGroup(Builder settings) {
    nodes = new Fleet(settings.tls, Login.adminPassword(settings.login));
    // Sentinels that reach their nodes over TLS reach each other that way too.
    sentinels =
        new Fleet(
            settings.sentinelTls == null ? settings.tls : settings.sentinelTls,
            Login.adminPassword(settings.sentinelLogin));
    sentinelTls = settings.sentinelTls != null;
  }

  /** Starts a group with one replica, no password and no TLS. */
  public static SentinelGroup start() {
    return builder().start();
  }

  public static Builder builder() {
    return new Builder();
  }

  /** The data nodes in a fixed order, the first primary first. */
  public List<RedisServer> nodes() {
    return nodes.all();
  }

  public List<RedisServer> sentinels() {
    return sentinels.all();
  }

  /** The Sentinels' ports for clients: the TLS ones only if {@link Builder#sentinelTls} was set. */
  public List<Integer> sentinelPorts() {
    return sentinels().stream().map(s -> sentinelTls ? s.port() : s.plainPort()).toList();
  }

  /** The primary, according to the best informed Sentinel that answers. */
  public RedisServer primary() {
    return primary(sentinels.answering());
  }

  /** Every data node but the primary, whatever its state. */
  public List<RedisServer> replicas() {
    RedisServer primary = primary();
    return nodes().stream().filter(node -> !node.equals(primary)).toList();
  }

  /** Sends {@code SENTINEL FAILOVER} to the first Sentinel that answers, and returns at once. */
  public void beginFailover() {
    sentinels.answering().get(0).command("SENTINEL", "FAILOVER", NAME);
  }

  /**
   * Runs a planned failover and returns the new primary. The old one still takes writes for some
   * seconds, as in production; {@link #awaitReady()} ends that.
   */
  public RedisServer failover() {
    RedisServer old = primary();
    beginFailover();
    return awaitPrimaryOtherThan(old);
  }

  /** Waits until every Sentinel that answers names the same new primary, and returns it. */
  public RedisServer awaitPrimaryOtherThan(RedisServer old) {
    List<RedisServer> asked = sentinels.answering();
    sentinels.await(() -> {
      List<Integer> ports = asked.stream().map(s -> port(view(s))).distinct().toList();
      check(ports.size() == 1 && ports.get(0) != old.port(), "Sentinels name " + ports);
    });
    return primary(asked);
  }

  /**
   * Waits until a failover would work: the nodes that answer replicate from the primary, and the
   * Sentinels that answer know so and know each other.
   */
  public void awaitReady() {
    awaitReady(nodes.answering(), sentinels.answering());
  }

  @Override
  public void close() {
    sentinels.close();
    nodes.close();
  }

  private void launch(Builder settings) {
    List<String> links = List.of("--tls-replication", settings.tls == null ? "no" : "yes");
    List<String> nodeArguments = new ArrayList<>(links);
    // A diskless copy goes live only at the replica's next acknowledgement, up to a second later.
    nodeArguments.addAll(List.of("--repl-diskless-sync", "no"));
    RedisServer primary = nodes.add(nodeArguments);
    for (int i = 0; i < settings.replicas; i++) {
      nodes.add(nodeArguments).command("REPLICAOF", primary.host(), "" + primary.port());
    }
    for (RedisServer node : nodes()) {
      Login.addUser(settings.login, node);
      node.command("CONFIG", "REWRITE");
    }
    List<String> sentinelArguments = new ArrayList<>(List.of("--sentinel"));
    sentinelArguments.addAll(links);
    for (int i = 0; i < SENTINELS; i++) {
      RedisServer sentinel = sentinels.add(sentinelArguments);
      Login.addUser(settings.sentinelLogin, sentinel);
      sentinel.command("SENTINEL", "MONITOR", NAME, primary.host(), "" + primary.port(), "2");
      String password = Login.adminPassword(settings.login);
      if (password != null) {
        set(sentinel, "auth-pass", password);
      }
      set(sentinel, "down-after-milliseconds", "" + settings.downAfter.toMillis());
      set(sentinel, "failover-timeout", "" + FAILOVER_TIMEOUT.toMillis());
      // A Sentinel that was frozen or starved would otherwise do nothing for 30 s.
      sentinel.command("SENTINEL", "DEBUG", "tilt-period", "1000");
    }
    awaitReady(nodes(), sentinels());
  }

  private void awaitReady(List<RedisServer> liveNodes, List<RedisServer> liveSentinels) {
    liveSentinels.forEach(sentinel -> pace(sentinel, "100", "100"));
    sentinels.await(() -> {
      RedisServer primary = primary(liveSentinels);
      check(liveNodes.contains(primary), "The primary does not answer");
      for (RedisServer sentinel : liveSentinels) {
        checkSentinel(sentinel, primary, liveNodes);
      }
      long online = primary.command("INFO", "replication").split("state=online", -1).length - 1L;
      check(online >= liveNodes.size() - 1, online + " replicas are online");
    });
    liveSentinels.forEach(sentinel -> pace(sentinel, "10000", "2000"));
  }

  private static void checkSentinel(
      RedisServer sentinel, RedisServer primary, List<RedisServer> liveNodes) {
    Map<String, String> view = view(sentinel);
    check(
        port(view) == primary.port()
            && "master".equals(view.get("flags"))
            && String.valueOf(SENTINELS - 1).equals(view.get("num-other-sentinels")),
        sentinel + " sees " + view);
    List<Map<String, String>> replicas =
        list(sentinel.reply("SENTINEL", "REPLICAS", NAME)).stream()
            .map(SentinelGroup::fields)
            .toList();
    long fit =
        replicas.stream()
            .filter(replica -> "slave".equals(replica.get("flags")))
            .filter(replica -> "slave".equals(replica.get("role-reported")))
            .filter(replica -> "ok".equals(replica.get("master-link-status")))
            .filter(replica -> String.valueOf(primary.port()).equals(replica.get("master-port")))
            .count();
    check(fit == liveNodes.size() - 1, sentinel + " sees " + replicas);
  }

  private RedisServer primary(List<RedisServer> asked) {
    int port =
        asked.stream()
            .map(SentinelGroup::view)
            .max(Comparator.comparingInt(view -> number(view, "config-epoch")))
            .map(SentinelGroup::port)
            .orElseThrow(() -> new IllegalStateException("No Sentinel answers"));
    return nodes().stream().filter(node -> node.port() == port).findAny().orElseThrow();
  }

  private static void pace(RedisServer sentinel, String infoMillis, String helloMillis) {
    sentinel.command("SENTINEL", "DEBUG", "info-period", infoMillis, "publish-period", helloMillis);
  }

  private static void set(RedisServer sentinel, String option, String value) {
    sentinel.command("SENTINEL", "SET", NAME, option, value);
  }

  private static Map<String, String> view(RedisServer sentinel) {
    return fields(sentinel.reply("SENTINEL", "MASTER", NAME));
  }

  private static int port(Map<String, String> view) {
    return number(view, "port");
  }

  private static int number(Map<String, String> view, String field) {
    return Integer.parseInt(Objects.requireNonNull(view.get(field), field));
  }

  private static Map<String, String> fields(@Nullable Object reply) {
    List<?> words = list(reply);
    Map<String, String> fields = new HashMap<>();
    for (int i = 0; i < words.size(); i += 2) {
      fields.put(String.valueOf(words.get(i)), String.valueOf(words.get(i + 1)));
    }
    return fields;
  }

  private static List<?> list(@Nullable Object reply) {
    return (List<?>) Objects.requireNonNull(reply);
  }

  private record Login(String user, String password) {
    /** With a named user, the default user gets another password, which only the group knows. */
    static @Nullable String adminPassword(@Nullable Login login) {
      if (login == null) {
        return null;
      }
      return login.user.equals(DEFAULT_USER) ? login.password : "admin-" + login.password;
    }

    static void addUser(@Nullable Login login, RedisServer server) {
      if (login != null && !login.user.equals(DEFAULT_USER)) {
        server.command(
            "ACL", "SETUSER", login.user, "on", ">" + login.password, "~*", "&*", "+@all");
      }
    }
  }

  /** The settings of a group. */
  public static final class Builder {
    private int replicas = 1;
    private Duration downAfter = Duration.ofSeconds(20);
    private @Nullable Login login;
    private @Nullable Login sentinelLogin;
    private @Nullable Identity tls;
    private @Nullable Identity sentinelTls;

    private Builder() {}

    public Builder replicas(int count) {
      replicas = count;
      return this;
    }

    /**
     * How long a silent primary goes before the Sentinels replace it. Unless set it is 20 s, so
     * that a busy machine starts no failover.
     */
    public Builder downAfter(Duration silence) {
      downAfter = silence;
      return this;
    }

    /** What the data nodes demand. The user {@code default} gives a plain password. */
    public Builder credentials(String user, String password) {
      login = new Login(user, password);
      return this;
    }

    /** What the Sentinels demand. The user {@code default} gives a plain password. */
    public Builder sentinelCredentials(String user, String password) {
      sentinelLogin = new Login(user, password);
      return this;
    }

    /** Makes the data nodes speak TLS, and the Sentinels announce their TLS ports. */
    public Builder tls(Identity identity) {
      tls = identity;
      return this;
    }

    /** Makes the Sentinels speak TLS to clients. */
    public Builder sentinelTls(Identity identity) {
      sentinelTls = identity;
      return this;
    }

    /** Starts the processes and waits until a failover would work. */
    public SentinelGroup start() {
      var group = new SentinelGroup(this);
      try {
        group.launch(this);
        return group;
      } catch (RuntimeException e) {
        group.close();
        throw e;
      }
    }
  }
}
