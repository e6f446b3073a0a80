package dev.carpool.lettuce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Mono;

@SuppressWarnings({"deprecation", "FutureReturnValueIgnored"}) // reactive(); fire and forget.
class PoolTest extends Fixture {
  private final RedisServer server = closing(RedisServer.start());

  private static Arguments leaves(
      String what, boolean reusable, Consumer<StatefulRedisConnection<String, String>> mess) {
    return Arguments.argumentSet(what, reusable, mess);
  }

  static Stream<Arguments> messes() {
    return Stream.of(
        leaves("SELECT, sync", true, c -> c.sync().select(5)),
        leaves("SELECT, not awaited", true, c -> c.async().select(5)),
        leaves("SELECT, reactive", true, c -> c.reactive().select(5).subscribe()),
        leaves(
            "SELECT, raw",
            true,
            c ->
                c.sync()
                    .dispatch(
                        CommandType.SELECT,
                        new StatusOutput<>(StringCodec.UTF8),
                        new CommandArgs<>(StringCodec.UTF8).add("5"))),
        leaves("WATCH", true, c -> c.sync().watch("watched")),
        leaves(
            "MULTI",
            true,
            c -> {
              c.async().multi();
              c.async().set("abandoned", "x");
            }),
        leaves(
            "MULTI, reactive",
            true,
            c -> {
              c.reactive().multi().block();
              c.reactive().set("abandoned", "x").subscribe(ok -> {}, error -> {});
            }),
        leaves("timeout", true, c -> c.setTimeout(Duration.ofNanos(1))),
        leaves("auto-flush off", true, c -> c.setAutoFlushCommands(false)),
        leaves(
            "unflushed commands",
            false,
            c -> {
              c.setAutoFlushCommands(false);
              c.async().set("abandoned", "x");
            }),
        leaves(
            "SELECT within MULTI",
            false,
            c -> {
              c.sync().multi();
              c.sync().select(5);
              c.sync().exec();
            }),
        leaves("name", false, c -> c.sync().clientSetname("theirs")),
        leaves("login", false, c -> c.sync().auth("other", "secret")),
        leaves("blocked", false, c -> c.async().blpop(0, "empty")),
        leaves(
            "blocked and cancelled",
            false,
            c -> c.reactive().blpop(0, "empty").subscribe(v -> {}, error -> {}).dispose()));
  }

  @ParameterizedTest
  @MethodSource("messes")
  void theNextBorrowerSeesACleanConnection(
      boolean reusable, Consumer<StatefulRedisConnection<String, String>> mess) {
    server.command("ACL", "SETUSER", "other", "on", ">secret", "+@all", "~*");
    var pool = pool(server.url() + "/2", 1);
    try (var first = pool.borrow()) {
      mess.accept(first.get());
    }

    try (var next = pool.borrow()) {
      var redis = next.get().sync();
      assertThat(redis.clientInfo()).contains(" name= ", " db=2 ", " flags=N ", " user=default ");
      redis.set("watched", "changed");
      redis.multi();
      redis.get("abandoned");
      assertThat(redis.exec()).containsExactly((Object) null);
    }
    assertThat(pool.stats().created()).isEqualTo(reusable ? 1 : 2);
  }

  @Test
  void aReturnGoesBackToTheDatabaseThatTheConnectionWasOpenedIn() {
    var client = closing(CarpoolClient.builder().of(RedisURI.create(server.url())));
    RedisURI other = RedisURI.create(server.url() + "/4");
    var pool =
        closing(
            client.pool(
                () -> client.lettuce().connectAsync(StringCodec.UTF8, other),
                PoolConfig.builder().maxTotal(1).build()));

    for (int database : new int[] {0, 5, 4}) {
      try (var connection = pool.borrow().get()) {
        assertThat(connection.sync().clientInfo()).contains(" db=4 ");
        connection.sync().select(database);
      }
    }
    assertThat(pool.stats().created()).isOne();
  }

  @Test
  void closingTheConnectionReturnsItAndEveryApiThenRefuses() {
    var pool = pool(server.url(), 1);
    Lease<StatefulRedisConnection<String, String>> lease = pool.borrow();
    var stale = lease.get();
    var sync = stale.sync();
    Mono<Long> assembledEarly = stale.reactive().incr("key");

    stale.close();
    assertThat(pool.stats().idle()).isEqualTo(1);
    try (var next = pool.borrow()) {
      stale.close();
      lease.close();
      stale.setAutoFlushCommands(false);

      assertThat(stale.isOpen()).isFalse();
      assertThatThrownBy(() -> sync.incr("key")).isInstanceOf(CommandNotSentException.class);
      assertThatThrownBy(assembledEarly::block).isInstanceOf(CommandNotSentException.class);
      assertThat(failureOf(stale.async().incr("key"))).hasMessageContaining("returned to the pool");
      assertThat(pool.stats().active()).isEqualTo(1);
      assertThat(next.get().sync().get("key")).isNull();
    }
  }

  @Test
  void aCommandThatNobodyAwaitsStillRunsAndTheConnectionIsKept() throws Exception {
    var pool = pool(server.url(), 1);
    var connection = pool.borrow().get();
    var write = connection.async().incr("key");

    connection.closeAsync().get(20, SECONDS);

    assertThat(write.get()).isEqualTo(1);
    assertThat(pool.stats().idle()).isEqualTo(1);
  }

  @Test
  void aBusyPoolPaysNoPingAndNoRoundTripOnReturn() {
    PoolConfig trusting =
        PoolConfig.builder().maxTotal(4).maxWait(RECOVERY).validateAfterIdle(RECOVERY).build();
    var pool = closing(LettuceCarpool.of(server.url()).config(trusting).pool());
    long pings = server.calls("ping");

    Threads.PLATFORM.run(
        16,
        caller -> {
          for (int i = 0; i < 100; i++) {
            try (var lease = pool.borrow()) {
              assertThat(lease.get().sync().incr("key" + caller)).isEqualTo(i + 1);
            }
          }
        });

    eventually(
        "one PING a connection",
        () -> assertThat(server.calls("ping") - pings).isEqualTo(pool.stats().created()));
    assertThat(pool.stats().destroyed()).isZero();
  }

  @Test
  void anEventLoopCanBorrowAndReturnEvenWithEveryTestOn() throws Exception {
    PoolConfig strict =
        PoolConfig.builder()
            .maxTotal(1)
            .maxWait(RECOVERY)
            .testOnBorrow(true)
            .testOnReturn(true)
            .build();
    var pool = closing(LettuceCarpool.of(server.url()).config(strict).pool());

    CompletableFuture<Long> chain = CompletableFuture.completedFuture(0L);
    for (int i = 0; i < 20; i++) {
      chain =
          chain
              .thenCompose(previous -> pool.borrowAsync())
              .thenCompose(
                  lease -> lease.get().async().incr("key").whenComplete((n, e) -> lease.close()));
    }

    assertThat(chain.get(30, SECONDS)).isEqualTo(20);
    assertThat(pool.stats().created()).isEqualTo(1);
  }

  @Test
  void anEventLoopDoesNotWaitForThePingOfAValidation() throws Exception {
    PoolConfig strict =
        PoolConfig.builder()
            .maxTotal(1)
            .maxWait(RECOVERY)
            .testOnBorrow(true)
            .testOnReturn(true)
            .build();
    var pool = closing(LettuceCarpool.of(server.url()).config(strict).pool());
    var held = pool.borrow().get();
    var loop = held.getResources().eventExecutorGroup().next();

    server.freeze();
    var returning = loop.submit(held::closeAsync).get(20, SECONDS);
    assertThat(returning).isNotDone();
    server.thaw();
    returning.get(20, SECONDS);

    server.freeze();
    var borrowing = loop.submit(() -> pool.borrowAsync()).get(20, SECONDS);
    assertThat(borrowing).isNotDone();
    server.thaw();
    borrowing.get(20, SECONDS).close();
  }

  @Test
  void aCancelledBorrowLosesNoConnection() {
    var pool = pool(server.url(), 1);
    var holder = pool.borrow();
    pool.borrowAsync().cancel(true);
    assertThat(pool.stats().waiters()).isZero();
    holder.close();

    assertThat(pool.stats().idle()).isEqualTo(1);
  }

  @Test
  void aRefusedHandshakeIsQuoted() {
    RedisURI uri = RedisURI.create(server.url());
    uri.setClientName("a b");
    var pool = closing(LettuceCarpool.of(uri).pool());

    assertThatThrownBy(pool::borrow).hasMessageContaining("Client names cannot contain spaces");
  }

  @Test
  void aWrongPasswordIsNamedAndNotPrinted() {
    server.command("ACL", "SETUSER", "app", "on", ">right", "+@all", "~*");
    var pool = pool("redis://app:hunter2@" + server.host() + ":" + server.port(), 1);

    assertThatThrownBy(pool::borrow)
        .hasStackTraceContaining("WRONGPASS")
        .satisfies(e -> assertThat(Throwables.getStackTrace(e)).doesNotContain("hunter2"));
    eventually("no socket left", () -> assertThat(server.clients()).isZero());
  }
}
