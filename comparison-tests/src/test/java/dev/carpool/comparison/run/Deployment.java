package dev.carpool.comparison.run;

import static dev.carpool.launcher.ReservedPort.HOST;

import dev.carpool.comparison.app.Settings;
import dev.carpool.comparison.app.Settings.Topology;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The servers of one trial, and the peer that is connected to them. */
public interface Deployment extends AutoCloseable {
  /** The password of a lone server's default user, which only the peer and the faults use. */
  String ADMIN_PASSWORD = "admin-secret";

  /** Spring Session's events, and keys that expire on time. */
  Map<String, String> EXPIRY =
      Map.of("notify-keyspace-events", "Egx", "hz", "50", "active-expire-effort", "10");

  Settings settings();

  Peer peer();

  @Override
  void close();

  /** One server, whose clients log in as the user {@code app}. */
  record Server(RedisServer server, Peer peer) implements Deployment {
    /** Starts one with more lines of configuration. Its data outlives a restart. */
    public static Server start(String config) {
      return start("~* &* +@all", config);
    }

    /** Starts one on which the applications have these ACL rules. */
    public static Server start(String rights, String config) {
      String lines =
          """
          %s
          appendonly yes
          appendfsync no
          user default on >%s ~* &* +@all
          user app on >app-secret %s
          %s
          """
              .formatted(expiryConfig(), ADMIN_PASSWORD, rights, config);
      var server = RedisServer.startWithConfig(lines, "--requirepass", ADMIN_PASSWORD);
      var peer = new Peer();
      peer.connect(
          RedisURI.Builder.redis(HOST, server.port())
              .withPassword(ADMIN_PASSWORD.toCharArray())
              .withDatabase(1)
              .build());
      return new Server(server, peer);
    }

    private static String expiryConfig() {
      var lines = new StringBuilder();
      EXPIRY.forEach((name, value) -> lines.append(name).append(' ').append(value).append('\n'));
      return lines.toString();
    }

    @Override
    public Settings settings() {
      return settingsAt(server.port());
    }

    Settings settingsAt(int port) {
      return Settings.of(Topology.STANDALONE, List.of(port))
          .withLogin("app", "app-secret")
          .withDatabase(1);
    }

    @Override
    public void close() {
      try (server) {
        peer.close();
      }
    }
  }

  /** One server behind a link that can fail. */
  record Link(Server behind, FaultProxy proxy) implements Deployment {
    public static Link start() {
      Server server = Server.start("");
      return new Link(server, FaultProxy.start(server.server()));
    }

    @Override
    public Settings settings() {
      return behind.settingsAt(proxy.port());
    }

    @Override
    public Peer peer() {
      return behind.peer();
    }

    @Override
    public void close() {
      try (behind) {
        proxy.close();
      }
    }
  }

  /** A primary, a replica and three Sentinels. */
  record Sentinel(SentinelGroup group, Peer peer) implements Deployment {
    /** Starts a group that replaces a primary which has been silent for this long. */
    public static Sentinel start(Duration downAfter) {
      var site = new Sentinel(SentinelGroup.builder().downAfter(downAfter).start(), new Peer());
      for (RedisServer node : site.group.nodes()) {
        EXPIRY.forEach((name, value) -> node.command("CONFIG", "SET", name, value));
      }
      site.connectPeer();
      return site;
    }

    /** Runs a failover. The peer is silent meanwhile, so no message goes to the old primary. */
    public void failOver(Runnable failover) {
      peer.disconnect();
      failover.run();
      connectPeer();
    }

    private void connectPeer() {
      peer.connect(RedisURI.create(HOST, group.primary().port()));
    }

    @Override
    public Settings settings() {
      return Settings.of(Topology.SENTINEL, group.sentinelPorts());
    }

    @Override
    public void close() {
      try (group) {
        peer.close();
      }
    }
  }

  /** Three primaries with a replica each. */
  record Cluster(RedisCluster cluster, Peer peer) implements Deployment {
    /** Starts a cluster that replaces a primary which has been silent for this long. */
    public static Cluster start(Duration nodeTimeout, String... arguments) {
      var site =
          new Cluster(
              RedisCluster.builder().nodeTimeout(nodeTimeout).arguments(arguments).start(),
              new Peer());
      site.peer.connectToCluster(site.settings().ports());
      return site;
    }

    /** The slot of the listeners' keys, and of a third of the others. */
    public int busiestSlot() {
      return cluster.slotOf(Task.HASH_TAGS.getFirst());
    }

    public RedisServer busiestPrimary() {
      return cluster.ownerOf(busiestSlot());
    }

    @Override
    public Settings settings() {
      return Settings.of(
          Topology.CLUSTER, cluster.nodes().stream().map(RedisServer::port).toList());
    }

    @Override
    public void close() {
      try (cluster) {
        peer.close();
      }
    }
  }
}
