package dev.carpool.bench.run;

import dev.carpool.bench.driver.Endpoint;
import dev.carpool.bench.driver.Endpoint.Topology;
import dev.carpool.bench.driver.JedisDrivers;
import dev.carpool.bench.plan.Cell;
import dev.carpool.bench.plan.Site;
import dev.carpool.testing.Certificates;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.UnifiedJedis;

/**
 * The running servers of one site.
 *
 * @param primaries the processes that execute the commands
 * @param ports what clients are given
 */
record Servers(
    Site site,
    List<RedisServer> primaries,
    List<Integer> ports,
    @Nullable String trustStore,
    Runnable stop)
    implements AutoCloseable {

  /** The proxy's own hop and its timer's slack make up the rest of the millisecond. */
  private static final Duration FAR_DELAY = Duration.ofNanos(850_000);

  /** Long enough that a starved process is never taken for a dead one. */
  private static final Duration NO_FAILOVER = Duration.ofSeconds(30);

  private static final int PINGS = 501;

  static Servers start(Site site) {
    return switch (site) {
      case LOCAL -> single(site, RedisServer.start(), null);
      case TLS -> {
        Certificates authority = Certificates.trusted();
        RedisServer server = RedisServer.startTls(authority.server());
        yield single(site, server, authority.trustStore().toString());
      }
      case FAR -> {
        RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        proxy.delay(FAR_DELAY);
        Runnable stop =
            () -> {
              proxy.close();
              server.close();
            };
        yield new Servers(site, List.of(server), List.of(proxy.port()), null, stop);
      }
      case SENTINEL -> {
        SentinelGroup group = SentinelGroup.builder().downAfter(NO_FAILOVER).start();
        yield new Servers(
            site, List.of(group.primary()), group.sentinelPorts(), null, group::close);
      }
      case CLUSTER -> {
        RedisCluster cluster = RedisCluster.builder().replicas(0).nodeTimeout(NO_FAILOVER).start();
        List<Integer> ports = cluster.nodes().stream().map(RedisServer::port).toList();
        yield new Servers(site, cluster.nodes(), ports, null, cluster::close);
      }
    };
  }

  private static Servers single(Site site, RedisServer server, @Nullable String trustStore) {
    return new Servers(site, List.of(server), List.of(server.port()), trustStore, server::close);
  }

  Endpoint endpoint(String clientName) {
    Topology topology =
        switch (site) {
          case LOCAL, TLS, FAR -> Topology.STANDALONE;
          case SENTINEL -> Topology.SENTINEL;
          case CLUSTER -> Topology.CLUSTER;
        };
    return new Endpoint(topology, ports, trustStore, clientName);
  }

  /** The processes that serve the clients. The proxy runs in this one. */
  List<Long> pids() {
    Stream<Long> proxy = site == Site.FAR ? Stream.of(ProcessHandle.current().pid()) : Stream.of();
    return Stream.concat(primaries.stream().map(RedisServer::pid), proxy).toList();
  }

  /** Replaces the servers' data by what the cell reads. */
  void seed(Cell cell) {
    primaries.forEach(primary -> primary.command("FLUSHALL"));
    List<Integer> direct = primaries.stream().map(RedisServer::plainPort).toList();
    Topology topology = site == Site.CLUSTER ? Topology.CLUSTER : Topology.STANDALONE;
    try (UnifiedJedis redis = JedisDrivers.connect(new Endpoint(topology, direct, null, "seed"))) {
      cell.workload().seed(redis, cell.size(), cell.callers());
    }
  }

  long socketsNamed(String clientName) {
    return primaries.stream()
        .flatMap(primary -> primary.command("CLIENT", "LIST").lines())
        .filter(client -> client.contains(" name=" + clientName + " "))
        .count();
  }

  /** The median time of a lone PING. */
  double roundTripMicros() {
    try (UnifiedJedis redis = JedisDrivers.connect(endpoint("ping"))) {
      return IntStream.range(0, PINGS)
          .mapToDouble(i -> {
            long start = System.nanoTime();
            redis.ping();
            return (System.nanoTime() - start) / 1e3;
          })
          .sorted()
          .toArray()[PINGS / 2];
    }
  }

  @Override
  public void close() {
    stop.run();
  }
}
