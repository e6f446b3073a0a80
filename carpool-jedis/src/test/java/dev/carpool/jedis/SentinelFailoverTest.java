package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.address;
import static dev.carpool.jedis.Topologies.addresses;
import static dev.carpool.jedis.Topologies.awaitSubscription;
import static dev.carpool.jedis.Topologies.healed;
import static dev.carpool.jedis.Topologies.named;
import static dev.carpool.jedis.Topologies.patientPool;
import static dev.carpool.jedis.Topologies.sentinel;
import static dev.carpool.jedis.Topologies.socketsTo;
import static dev.carpool.jedis.Topologies.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.HostAndPortMapper;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisSentinelPool;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.Response;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Planned failovers, which must lose nothing that was acknowledged. */
@SuppressWarnings("deprecation") // JedisSentinelPool is what Carpool replaces.
class SentinelFailoverTest {
  private static SentinelGroup group;

  @BeforeAll
  static void start() {
    group = SentinelGroup.start();
  }

  @AfterAll
  static void stop() {
    group.close();
  }

  @BeforeEach
  void reset() {
    group.awaitReady();
    group.primary().command("FLUSHALL");
  }

  @Test
  void plainWritesTransactionsAndPipelinesLoseNothing() {
    List<Threads> kinds = List.of(Threads.values());
    try (JedisSentinelPool pool = sentinel(group).pool();
        JedisSentinelPool classic = sentinel(group).batching(false).pool();
        RedisSentinelClient client = sentinel(group).client()) {
      List<Consumer<String>> ways =
          List.of(
              client::incr,
              key -> borrow(pool, jedis -> jedis.incr(key)),
              key -> borrow(classic, jedis -> jedis.incr(key)),
              key -> inTransaction(client, key),
              key -> borrow(pool, jedis -> inPipeline(jedis, key)));
      Consumer<String> increment = key -> ways.get(Math.floorMod(key.hashCode(), 5)).accept(key);
      assertNothingLost(new Counters(kinds.get(kinds.size() - 1), 20, increment));
      assertThat(pool.getCurrentHostMaster())
          .isEqualTo(client.getCurrentMaster())
          .isEqualTo(address(group.primary()));
    }
  }

  @Test
  void aFailoverRunByAnUnlistedSentinelLosesNothing() {
    try (RedisSentinelClient client =
        sentinel(addresses(group.sentinels().subList(2, 3))).client()) {
      awaitSubscription(group.sentinels().get(0));
      assertNothingLost(new Counters(Threads.PLATFORM, 8, client::incr));
    }
  }

  @Test
  void everySentinelBehindALoadBalancerIsHeard() {
    AtomicInteger connections = new AtomicInteger();
    // The name stands for the group, and the mapper gives each connection the next Sentinel.
    HostAndPort service = address(group.primary());
    HostAndPortMapper balancer =
        to ->
            to.equals(service)
                ? address(group.sentinels().get(connections.getAndIncrement() % 3))
                : to;
    JedisClientConfig balanced = named().hostAndPortMapper(balancer).build();
    try (RedisSentinelClient client =
        sentinel(Set.of(service)).sentinelClientConfig(balanced).client()) {
      group.sentinels().forEach(Topologies::awaitSubscription);
      assertThat(client.incr("key")).isEqualTo(1);
    }
  }

  @Test
  void aUserWhoMayOnlyAskForTheAddressAndSubscribeLosesNothing() {
    for (RedisServer sentinel : group.sentinels()) {
      sentinel.command(
          "ACL",
          "SETUSER",
          "least",
          "on",
          ">secret",
          "&*",
          "+ping",
          "+client",
          "+subscribe",
          "+sentinel|get-master-addr-by-name");
    }
    JedisClientConfig least = named().user("least").password("secret").build();
    try (RedisSentinelClient client = sentinel(group).sentinelClientConfig(least).client()) {
      awaitSubscription(group.sentinels().get(0));
      assertNothingLost(new Counters(Threads.PLATFORM, 8, client::incr));
    }
  }

  private static void assertNothingLost(Counters counters) {
    try (counters) {
      RedisServer promoted = group.failover();
      counters.awaitProgress();
      List<Long> surplus = counters.surplus(key -> promoted.command("GET", key));
      assertThat(surplus).as("a counter below its acknowledged count").allMatch(n -> n >= 0);
      assertThat(surplus.stream().mapToLong(n -> n).sum())
          .isLessThanOrEqualTo(counters.unknownOutcomes());
      // Only a caller that stalls in mid-call, as on a starved machine, may fail, and only once.
      assertThat(counters.failures()).hasSizeLessThanOrEqualTo(surplus.size() / 4);
    }
  }

  @Test
  void handlesFromBeforeTheSwitchMoveOnOrFailClearly() throws Exception {
    RedisServer old = group.primary();
    try (JedisSentinelPool pool = sentinel(group).pool();
        JedisSentinelPool classic = sentinel(group).batching(false).pool();
        JedisSentinelPool tiny = sentinel(group).config(patientPool().maxTotal(1).build()).pool();
        Jedis holding = tiny.getResource();
        Jedis waiting = tiny.getResource();
        Jedis plain = pool.getResource();
        Jedis ownSocket = classic.getResource();
        Jedis watching = pool.getResource();
        Jedis selected = classic.getResource();
        Jedis queueing = pool.getResource();
        Jedis pipelining = pool.getResource();
        Jedis blocked = pool.getResource()) {
      pool.setMaxTotal(6);
      pool.preparePool();
      plain.set("a", "old");
      ownSocket.set("b", "old");
      watching.watch("a");
      selected.select(3);
      AbstractTransaction transaction = queueing.multi();
      transaction.set("c", "queued");
      Pipeline pipeline = pipelining.pipelined();
      pipeline.set("d", "buffered");
      Future<?> pop = Threads.PLATFORM.submit(() -> blocked.blpop(0, "list"));
      soon().until(() -> old.info("blocked_clients").equals("1"));

      holding.watch("a");
      Future<String> inLine = Threads.PLATFORM.submit(() -> waiting.watch("a"));
      soon().until(() -> tiny.getNumWaiters() == 1);
      long watchesOnOld = old.calls("watch");

      RedisServer promoted = group.failover();
      soon().until(() -> tiny.getCurrentHostMaster().equals(address(promoted)));
      holding.disconnect();
      assertThat(inLine.get(30, TimeUnit.SECONDS)).isEqualTo("OK");
      assertThat(old.calls("watch")).isEqualTo(watchesOnOld);
      soon().until(() -> socketsTo(old).isEmpty());
      plain.set("a", "new");
      ownSocket.set("b", "new");

      assertThat(promoted.command("MGET", "a", "b")).isEqualTo("new\nnew");
      assertThat(plain.getConnection().getHostAndPort()).isEqualTo(address(promoted));
      String changed = "the primary changed from " + address(old) + " to " + address(promoted);
      for (Runnable stranded :
          List.<Runnable>of(() -> watching.get("a"), () -> selected.get("a"), transaction::exec)) {
        assertThatThrownBy(stranded::run)
            .isInstanceOf(CommandNotSentException.class)
            .hasMessageContaining(changed);
      }
      assertThatThrownBy(pipeline::sync).hasMessageContaining(changed);
      assertThatThrownBy(() -> pop.get(30, TimeUnit.SECONDS))
          .hasCauseInstanceOf(JedisConnectionException.class);
      for (RedisServer server : List.of(old, promoted)) {
        assertThat(server.command("EXISTS", "c", "d")).isEqualTo("0");
      }
      soon().until(() -> JedisCarpool.engines(pool).size() == 1);
      assertThat(JedisCarpool.engines(pool))
          .singleElement()
          .satisfies(engine -> assertThat(engine.name()).contains(address(promoted).toString()))
          .satisfies(engine -> assertThat(engine.config().maxTotal()).isEqualTo(6));
    }
  }

  @Test
  void aWriteThatOutlastsTheAnnouncementIsNotAcknowledged() {
    RedisServer old = group.primary();
    try (RedisSentinelClient client = sentinel(group).client()) {
      awaitSubscription(group.sentinels().get(0));
      // The write is at the old primary before the announcement, and runs after the promotion.
      old.command("CLIENT", "PAUSE", "30000", "WRITE");
      Future<String> write = Threads.PLATFORM.submit(() -> client.set("late", "1"));
      // The pause blocks the Sentinels too.
      soon().until(() -> socketsTo(old).stream().anyMatch(line -> line.contains(" flags=b")));
      RedisServer replica = group.replicas().get(0);
      group.beginFailover();
      soon().until(() -> replica.info("role").equals("master"));
      old.command("CLIENT", "UNPAUSE");

      assertThatThrownBy(() -> write.get(30, TimeUnit.SECONDS))
          .hasCauseInstanceOf(OutcomeUnknownException.class);
      assertThat(group.awaitPrimaryOtherThan(old).command("EXISTS", "late")).isEqualTo("0");
    }
  }

  @Test
  void aTimedPopAndAPipelineOfReadsEndOnTheFormerPrimaryAsOnStock() {
    RedisServer old = group.primary();
    old.command("SET", "key", "value");
    try (JedisSentinelPool pool = sentinel(group).pool();
        Jedis consumer = pool.getResource();
        Jedis reader = pool.getResource()) {
      Pipeline reads = reader.pipelined();
      List<Response<String>> begun = List.of(reads.get("key"), reads.get("key"));
      Future<?> pop = Threads.PLATFORM.submit(() -> consumer.blpop(100, "list"));
      soon().until(() -> old.info("blocked_clients").equals("1"));

      group.beginFailover();
      soon().until(() -> !pool.getCurrentHostMaster().equals(address(old)));
      soon().during(Duration.ofMillis(600)).until(() -> !pop.isDone());
      Response<String> later = reads.get("key");
      reads.sync();
      String blocked =
          socketsTo(old).stream()
              .filter(one -> one.contains(" cmd=blpop "))
              .findAny()
              .orElseThrow();
      old.command("CLIENT", "UNBLOCK", blocked.split("[= ]", 3)[1], "TIMEOUT");

      assertThat(pop).succeedsWithin(Duration.ofSeconds(5)).isNull();
      assertThat(List.of(begun.getFirst().get(), later.get())).containsOnly("value");
      healed().until(() -> socketsTo(old).isEmpty());
      group.awaitPrimaryOtherThan(old);
    }
  }

  private static void borrow(JedisSentinelPool pool, Consumer<Jedis> work) {
    try (Jedis jedis = pool.getResource()) {
      work.accept(jedis);
    }
  }

  private static void inTransaction(RedisSentinelClient client, String key) {
    try (AbstractTransaction transaction = client.multi()) {
      transaction.incr(key);
      transaction.exec();
    }
  }

  private static void inPipeline(Jedis jedis, String key) {
    Pipeline pipeline = jedis.pipelined();
    Response<Long> count = pipeline.incr(key);
    pipeline.get(key);
    pipeline.sync();
    count.get();
  }
}
