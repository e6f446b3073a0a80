package dev.carpool.jedis;

import static java.util.stream.Collectors.toSet;

import dev.carpool.PoolConfig;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;

/** What the Sentinel and Cluster tests share. Timeouts are long unless a test is about them. */
final class Topologies {
  /** The client name of Carpool's sockets, which tells them from the servers' own. */
  static final String CLIENT = "carpool-under-test";

  /** What CLIENT LIST says of a socket that hears all of a Sentinel's events. */
  static final String SUBSCRIBED = " sub=8 ";

  private Topologies() {}

  static Set<HostAndPort> addresses(Collection<RedisServer> servers) {
    return servers.stream().map(Fixtures::address).collect(toSet());
  }

  static Set<HostAndPort> sentinelsOf(SentinelGroup group) {
    String host = group.sentinels().get(0).host();
    return group.sentinelPorts().stream().map(port -> new HostAndPort(host, port)).collect(toSet());
  }

  static DefaultJedisClientConfig.Builder named() {
    return DefaultJedisClientConfig.builder().clientName(CLIENT);
  }

  static PoolConfig.Builder patientPool() {
    return PoolConfig.builder().maxWait(Duration.ofSeconds(15));
  }

  static SentinelBuilder sentinel(Set<HostAndPort> sentinels) {
    return JedisCarpool.sentinel(SentinelGroup.NAME, sentinels)
        .config(patientPool().build())
        .clientConfig(named().timeoutMillis(15_000).build())
        .sentinelClientConfig(named().build());
  }

  static SentinelBuilder sentinel(SentinelGroup group) {
    return sentinel(sentinelsOf(group));
  }

  static ClusterBuilder cluster(Set<HostAndPort> seeds) {
    return JedisCarpool.cluster(seeds)
        .config(patientPool().build())
        .clientConfig(named().timeoutMillis(15_000).build());
  }

  static ClusterBuilder cluster(RedisCluster cluster) {
    return cluster(addresses(cluster.nodes()));
  }

  /** Returns the lines of CLIENT LIST for Carpool's sockets. */
  static List<String> socketsTo(RedisServer server) {
    return server.command("CLIENT", "LIST").lines().filter(line -> line.contains(CLIENT)).toList();
  }

  static void awaitSubscription(RedisServer sentinel) {
    soon().until(() -> socketsTo(sentinel).stream().anyMatch(line -> line.contains(SUBSCRIBED)));
  }

  static List<String> threadsOf(String pool) {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.startsWith("carpool-" + pool) || name.contains("Listener-"))
        .toList();
  }

  /** The promised five seconds, with slack for a loaded machine. */
  static ConditionFactory healed() {
    return soon().atMost(Duration.ofSeconds(8));
  }

  static ConditionFactory soon() {
    return Awaitility.await().atMost(Duration.ofSeconds(30)).pollInterval(Duration.ofMillis(20));
  }
}
