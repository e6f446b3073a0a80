package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.address;
import static dev.carpool.jedis.Topologies.addresses;
import static dev.carpool.jedis.Topologies.awaitSubscription;
import static dev.carpool.jedis.Topologies.healed;
import static dev.carpool.jedis.Topologies.named;
import static dev.carpool.jedis.Topologies.patientPool;
import static dev.carpool.jedis.Topologies.sentinel;
import static dev.carpool.jedis.Topologies.sentinelsOf;
import static dev.carpool.jedis.Topologies.socketsTo;
import static dev.carpool.jedis.Topologies.soon;
import static dev.carpool.jedis.Topologies.threadsOf;
import static dev.carpool.testing.SentinelGroup.NAME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.carpool.PoolConfig;
import dev.carpool.testing.Certificates;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisSentinelPool;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;

/** Sentinels that are secured, silent, wrong or stuck. */
@SuppressWarnings("deprecation") // JedisSentinelPool is what Carpool replaces.
class SentinelFaultsTest {
  private final List<AutoCloseable> opened = new ArrayList<>();

  private <T extends AutoCloseable> T open(T resource) {
    opened.add(0, resource);
    return resource;
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable resource : opened) {
      resource.close();
    }
  }

  /** A Sentinel on its own, which knows no other and never starts a failover. */
  private RedisServer loneSentinel(RedisServer named, int epoch) {
    String config =
        """
        sentinel monitor %1$s %2$s %3$d 9
        sentinel config-epoch %1$s %4$d
        """
            .formatted(NAME, named.host(), named.port(), epoch);
    return open(RedisServer.startWithConfig(config, "--sentinel"));
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void sentinelsHaveTheirOwnCredentialsAndTls() {
    Certificates certificates = Certificates.trusted();
    SentinelGroup group =
        open(
            SentinelGroup.builder()
                .credentials("app", "data-secret")
                .sentinelCredentials("watcher", "sentinel-secret")
                .sentinelTls(certificates.server())
                .start());
    group.nodes().forEach(node -> node.command("ACL", "SETUSER", "app", "-@dangerous"));
    Set<HostAndPort> sentinels = sentinelsOf(group);
    SslOptions tls =
        SslOptions.builder()
            .truststore(certificates.trustStore().toFile(), Certificates.PASSWORD.toCharArray())
            .build();
    JedisClientConfig forData = named().user("app").password("data-secret").build();
    JedisClientConfig forSentinels =
        named().user("watcher").password("sentinel-secret").sslOptions(tls).build();

    JedisSentinelPool pool =
        JedisCarpool.sentinel("mymaster", sentinels)
            .clientConfig(forData)
            .sentinelClientConfig(forSentinels)
            .pool();
    try (Jedis jedis = pool.getResource()) {
      jedis.set("greeting", "hello");
    }

    assertThat(group.primary().command("GET", "greeting")).isEqualTo("hello");
    group.sentinels().forEach(Topologies::awaitSubscription);
    open(pool).close();
    JedisClientConfig wrong =
        DefaultJedisClientConfig.builder()
            .user("watcher")
            .password("mistaken")
            .sslOptions(tls)
            .build();
    assertThatThrownBy(sentinel(group).sentinelClientConfig(wrong)::client)
        .hasMessageContaining("WRONGPASS")
        .hasMessageNotContaining("mistaken");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aCrashIsFollowedWithOneSentinelFrozen() {
    SentinelGroup group = open(SentinelGroup.builder().downAfter(Duration.ofSeconds(1)).start());
    RedisServer old = group.primary();
    group.sentinels().get(0).freeze();
    RedisSentinelClient client = open(sentinel(group).client());
    Counters counters = open(new Counters(Threads.PLATFORM, 4, client::incr));

    old.kill();
    counters.awaitProgress();

    RedisServer promoted = group.awaitPrimaryOtherThan(old);
    assertThat(client.getCurrentMaster()).isEqualTo(address(promoted));
    assertThat(counters.failures())
        .isNotEmpty()
        .allMatch(JedisConnectionException.class::isInstance);
    assertThat(counters.surplus(client::get)).as("writes that ran twice").allMatch(n -> n <= 1);
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aTimedPopDoesNotStayOnAFormerPrimaryThatIsFrozen() {
    RedisServer first = open(RedisServer.start());
    RedisServer second = open(RedisServer.start());
    RedisServer sentinel = loneSentinel(first, 0);
    RedisSentinelClient client =
        open(sentinel(Set.of(address(sentinel))).clientConfig(named().build()).client());
    Future<?> pop = Threads.PLATFORM.submit(() -> client.blpop(100, "list"));
    soon().until(() -> first.info("blocked_clients").equals("1"));
    first.freeze();

    sentinel.command("SENTINEL", "REMOVE", NAME);
    sentinel.command("SENTINEL", "MONITOR", NAME, second.host(), "" + second.port(), "9");

    healed().until(pop::isDone);
    assertThat(pop.exceptionNow()).isInstanceOf(JedisConnectionException.class);
    assertThat(client.getCurrentMaster()).isEqualTo(address(second));
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void blackHoledSocketsHealAndAMissedSwitchIsFound() {
    SentinelGroup group = open(SentinelGroup.start());
    List<FaultProxy> proxies =
        group.sentinels().stream().map(FaultProxy::start).map(this::open).toList();
    JedisClientConfig throughProxies =
        named()
            .socketTimeoutMillis(1500)
            .hostAndPortMapper(to ->
                new HostAndPort(
                    to.getHost(), proxies.get(group.sentinelPorts().indexOf(to.getPort())).port()))
            .build();
    RedisSentinelClient client =
        open(sentinel(group).sentinelClientConfig(throughProxies).client());
    group.sentinels().forEach(Topologies::awaitSubscription);

    proxies.forEach(proxy -> proxy.blackHoleNew(true));
    proxies.forEach(FaultProxy::blackHole);
    RedisServer promoted = group.failover();
    assertThat(client.getCurrentMaster()).isNotEqualTo(address(promoted));
    List<String> dead = subscribers(group);
    proxies.forEach(proxy -> proxy.blackHoleNew(false));

    healed().until(() -> client.getCurrentMaster().equals(address(promoted)));
    soon().until(() -> subscribers(group).stream().filter(id -> !dead.contains(id)).count() >= 3);
    client.set("after", "1");
    assertThat(promoted.command("GET", "after")).isEqualTo("1");
  }

  private static List<String> subscribers(SentinelGroup group) {
    return group.sentinels().stream()
        .flatMap(sentinel -> socketsTo(sentinel).stream())
        .filter(line -> line.contains(Topologies.SUBSCRIBED))
        .map(line -> line.substring(0, line.indexOf(" fd=")))
        .toList();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void pollingAloneFollowsAMoveToAnEarlierEpochThatIsNeverAnnounced() {
    RedisServer first = open(RedisServer.start());
    RedisServer second = open(RedisServer.start());
    RedisServer sentinel = loneSentinel(first, 3);
    RedisSentinelClient client = open(sentinel(Set.of(address(sentinel))).client());
    awaitSubscription(sentinel);

    sentinel.command("SENTINEL", "REMOVE", NAME);
    sentinel.command("SENTINEL", "MONITOR", NAME, second.host(), "" + second.port(), "9");

    healed().until(() -> client.getCurrentMaster().equals(address(second)));
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void wrongSentinelsAreOutranked() {
    RedisServer right = open(RedisServer.start());
    RedisServer stale = open(RedisServer.start());
    RedisServer replica = open(replicaOfNothing());
    RedisServer informed = loneSentinel(right, 2);
    RedisServer behind = loneSentinel(stale, 1);
    List<RedisServer> sentinels = List.of(informed, behind, loneSentinel(replica, 3));
    RedisSentinelClient client = open(sentinel(addresses(sentinels)).client());
    soon().until(() -> client.getCurrentMaster().equals(address(right)));

    informed.kill();
    // Long enough for two polls of each Sentinel.
    soon()
        .during(Duration.ofMillis(2500))
        .until(() -> client.getCurrentMaster().equals(address(right)));

    client.set("key", "1");
    assertThat(right.command("GET", "key")).isEqualTo("1");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aSentinelThatNamesAFrozenServerInALaterEpochIsOutvoted() {
    RedisServer right = open(RedisServer.start());
    RedisServer frozen = open(RedisServer.start());
    List<RedisServer> sentinels =
        List.of(loneSentinel(right, 0), loneSentinel(right, 0), loneSentinel(frozen, 7));
    frozen.freeze();
    RedisSentinelClient client =
        open(sentinel(addresses(sentinels)).clientConfig(named().build()).client());
    soon()
        .during(Duration.ofMillis(2500))
        .until(() -> client.getCurrentMaster().equals(address(right)));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Execution(ExecutionMode.CONCURRENT)
  void lateSentinelsCorrectAGuessUnlessItHasServed(boolean served) {
    RedisServer guess = open(RedisServer.start());
    RedisServer other = open(RedisServer.start());
    List<RedisServer> late = List.of(loneSentinel(other, 0), loneSentinel(other, 0));
    List<RedisServer> sentinels = List.of(loneSentinel(guess, 7), late.get(0), late.get(1));
    late.forEach(RedisServer::freeze);
    guess.freeze();
    RedisSentinelClient client =
        open(sentinel(addresses(sentinels)).clientConfig(named().build()).client());
    if (served) {
      guess.thaw();
      soon().ignoreExceptions().until(() -> client.incr("key") > 0);
      guess.freeze();
    }

    late.forEach(RedisServer::thaw);

    // Long enough for a poll, and for its question to the frozen server.
    soon()
        .during(Duration.ofSeconds(served ? 7 : 0))
        .until(() -> client.getCurrentMaster().equals(address(served ? guess : other)));
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aReplicaThatIsNamedAsThePrimaryServesReadsAsOnStock() {
    RedisServer replica = open(replicaOfNothing());
    RedisSentinelClient client = open(sentinel(Set.of(address(loneSentinel(replica, 0)))).client());

    assertThat(client.get("key")).isNull();
    assertThatThrownBy(() -> client.incr("key")).hasMessageStartingWith("READONLY");

    replica.command("REPLICAOF", "NO", "ONE");
    assertThat(client.incr("key")).isEqualTo(1);
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aSentinelThatStallsAtTheStartGetsTheUsersTimeout() {
    RedisServer server = open(RedisServer.start());
    RedisServer sentinel = loneSentinel(server, 0);
    JedisClientConfig patient = named().timeoutMillis(30_000).build();
    sentinel.freeze();
    Future<RedisSentinelClient> built =
        Threads.PLATFORM.submit(
            sentinel(Set.of(address(sentinel))).sentinelClientConfig(patient)::client);
    soon().during(Duration.ofSeconds(13)).until(() -> !built.isDone());
    sentinel.thaw();

    soon().until(built::isDone);
    assertThat(open(built.resultNow()).incr("key")).isEqualTo(1);
  }

  private RedisServer replicaOfNothing() {
    RedisServer gone = open(RedisServer.start());
    gone.kill();
    return RedisServer.start("--replicaof", gone.host(), "" + gone.port());
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aFailoverThatAbortsOrFallsSilentHoldsWritesBrieflyAndNoReads() throws Exception {
    SentinelGroup group = open(SentinelGroup.start());
    RedisServer primary = group.primary();
    RedisServer leader = group.sentinels().get(0);
    // The Sentinel's order to take over then has no effect.
    group.replicas().get(0).command("ACL", "SETUSER", "default", "-slaveof", "-replicaof");
    // With one socket, which a held write must not keep from the reads.
    RedisSentinelClient patient =
        open(sentinel(group).batching(false).config(patientPool().maxTotal(1).build()).client());
    PoolConfig brief =
        PoolConfig.builder()
            .maxWait(Duration.ofMillis(200))
            .validateAfterIdle(Duration.ofMinutes(5))
            .build();
    RedisSentinelClient hasty = open(sentinel(group).config(brief).client());
    ConnectionPoolConfig commons = new ConnectionPoolConfig();
    commons.setMaxWait(Duration.ofMillis(50));
    RedisSentinelClient fromCommons = open(sentinel(group).config(commons).client());
    RedisSentinelClient quick =
        open(
            sentinel(group)
                .config(PoolConfig.builder().build())
                .clientConfig(named().timeoutMillis(1000).build())
                .client());
    soon().until(() -> subscribers(group).size() == 12);

    // Each of its two sockets may take longer to open than it waits.
    soon().ignoreExceptions().until(() -> !hasty.exists("held"));
    Pipeline begun = hasty.pipelined();
    IntStream.range(0, 2000).forEach(i -> begun.incr("partly"));
    soon().ignoreExceptions().until(() -> !hasty.exists("held"));
    leader.command("SENTINEL", "SET", NAME, "failover-timeout", "60000");
    group.beginFailover();
    awaitHold(hasty);
    soon().until(() -> leader.command("SENTINEL", "MASTER", NAME).contains("wait_promotion"));
    Future<Long> held = Threads.PLATFORM.submit(() -> patient.incr("held"));
    Future<Long> cleanUp =
        Threads.PLATFORM.submit(() -> {
          Thread.currentThread().interrupt();
          return fromCommons.incr("clean-up");
        });
    assertThat(hasty.get("held")).isNull();
    assertThatThrownBy(() -> hasty.incr("refused"))
        .isInstanceOf(CommandNotSentException.class)
        .hasMessageContaining("Sentinel is replacing the primary");
    assertThatThrownBy(begun::sync).isInstanceOf(OutcomeUnknownException.class);
    assertThat(patient.get("held")).isNull();
    assertThat(held).isNotDone();
    leader.command("SENTINEL", "SET", NAME, "failover-timeout", "1");
    // Well before the hold would have run out by itself.
    assertThat(held.get(2, TimeUnit.SECONDS)).isEqualTo(1);
    assertThat(cleanUp.get(2, TimeUnit.SECONDS)).isEqualTo(1);
    assertThat(leader.log()).contains("-failover-abort");

    leader.command("SENTINEL", "SET", NAME, "failover-timeout", "60000");
    soon().ignoreExceptions().until(() -> hasty.incr("probe") > 0);
    group.beginFailover();
    awaitHold(hasty);
    leader.freeze();
    // The pause outlasts this client's socket timeout.
    assertThat(quick.incr("outlasted")).isEqualTo(1);
    assertThat(patient.incr("held")).isEqualTo(2);
    assertThat(primary.command("MGET", "held", "refused")).isEqualTo("2\n");
  }

  private static void awaitHold(RedisSentinelClient hasty) {
    soon()
        .until(() ->
            catchThrowable(() -> hasty.incr("probe")) instanceof CommandNotSentException refusal
                && String.valueOf(refusal.getMessage()).contains("Sentinel is replacing"));
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void whatKeepsThePrimaryFromBeingFoundIsNamed() {
    RedisServer server = open(RedisServer.start());
    RedisServer sentinel = loneSentinel(server, 0);
    Set<HostAndPort> sentinels = Set.of(address(sentinel));
    PoolConfig config = patientPool().name("lost").build();

    assertThatThrownBy(JedisCarpool.sentinel("misspelt", sentinels).config(config)::pool)
        .isInstanceOf(JedisException.class)
        .hasMessageContaining("it monitors no primary named \"misspelt\"");
    assertThatThrownBy(sentinel(Set.of(address(server))).config(config)::client)
        .hasMessageContaining("it is no Sentinel");
    sentinel.freeze();
    JedisClientConfig brief = named().timeoutMillis(200).build();
    assertThatThrownBy(sentinel(sentinels).config(config).sentinelClientConfig(brief)::client)
        .isInstanceOf(JedisConnectionException.class)
        .hasMessageContaining("No Sentinel can be reached");
    sentinel.kill();
    assertThatThrownBy(sentinel(sentinels).config(config)::pool)
        .isInstanceOf(JedisConnectionException.class)
        .hasMessageContainingAll("No Sentinel can be reached", "refused");
    assertThatThrownBy(() -> JedisCarpool.sentinel(" ", sentinels)).hasMessageContaining("blank");
    assertThat(threadsOf("lost")).isEmpty();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void closingLeavesNothing() {
    RedisServer server = open(RedisServer.start());
    RedisServer sentinel = loneSentinel(server, 0);
    SentinelBuilder builder =
        JedisCarpool.sentinel(" mymaster ", Set.of(address(sentinel)))
            .config(patientPool().name("tidy").build())
            .clientConfig(named().build())
            .sentinelClientConfig(named().resp3().build());
    try (JedisSentinelPool pool = builder.pool();
        RedisSentinelClient client = builder.client()) {
      pool.addObjects(2);
      assertThat(pool.getNumIdle()).isEqualTo(2);
      client.set("key", "1");
      assertThat(client.scanIteration(10, "*").collect(new ArrayList<>())).containsExactly("key");
      awaitSubscription(sentinel);
    }
    assertThat(threadsOf("tidy")).isEmpty();
    soon().until(() -> socketsTo(server).isEmpty() && socketsTo(sentinel).isEmpty());
  }
}
