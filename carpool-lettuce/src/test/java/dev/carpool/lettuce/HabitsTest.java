package dev.carpool.lettuce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.event.command.CommandFailedEvent;
import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.event.command.CommandStartedEvent;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.support.AsyncConnectionPoolSupport;
import io.lettuce.core.support.BoundedPoolConfig;
import io.lettuce.core.support.ConnectionPoolSupport;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What programs do on stock Lettuce, and what ordinary servers do to them. */
@Execution(ExecutionMode.CONCURRENT)
class HabitsTest extends Fixture {
  private final RedisServer server =
      closing(
          RedisServer.start(
              "--rename-command", "STRLEN", "MYSTRLEN", "--rename-command", "DECR", "MYDECR"));

  private RedisClient client() {
    return closing(CarpoolClient.builder().of(RedisURI.create(server.url()))).lettuce();
  }

  @Test
  void aNestedMultiLeavesTheFirstOpen() {
    var redis = shared(server.url()).sync();

    redis.multi();
    assertThatThrownBy(redis::multi).hasMessageContaining("nested");
    redis.set("discarded", "value");
    redis.discard();
    assertThat(redis.dbsize()).isZero();

    redis.multi();
    redis.incrby("earlier", 1);
    assertThatThrownBy(redis::multi).hasMessageContaining("nested");
    redis.incrby("later", 2);
    assertThat(redis.exec()).containsExactly(1L, 2L);
  }

  @Test
  void aQueuedCommandWhoseResultIsNotWantedStillCommits() throws Exception {
    var redis = shared(server.url()).async();
    var _ = redis.multi();
    var unwanted = redis.incrby("first", 1);
    eventually("queued", () -> assertThat(server.command("CLIENT", "LIST")).contains(" multi=1 "));

    unwanted.toCompletableFuture().complete(-1L);
    var _ = redis.incrby("second", 2);

    assertThat(redis.exec().get(20, SECONDS)).containsExactly(1L, 2L);
  }

  @ParameterizedTest
  @EnumSource(Threads.class)
  void anInterruptedCallersCommandIsStillSent(Threads threads) {
    ClientOptions one = ClientOptions.builder().requestQueueSize(1).build();
    var connection = closing(LettuceCarpool.of(server.url()).options(one).shared());
    server.command("MSET", "lock", "mine", "behind a full queue", "mine");
    server.freeze();

    threads.run(
        1,
        _ -> {
          for (String key : new String[] {"lock", "behind a full queue"}) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> connection.sync().del(key))
                .isInstanceOf(RedisCommandInterruptedException.class);
            assertThat(Thread.interrupted()).isTrue();
          }
        });
    server.thaw();

    eventually("released", () -> assertThat(server.reply("DBSIZE")).isEqualTo(0L));
  }

  @Test
  void aCloseSendsWhatWaitedBehindASilence() throws Exception {
    var connection = shared(server.url());
    server.freeze();
    var _ = connection.async().get("key");
    Thread.sleep(2000);
    var _ = connection.async().set("last", "words");

    connection.close();
    server.thaw();

    eventually("applied", () -> assertThat(server.reply("GET", "last")).isEqualTo("words"));
  }

  @Test
  void aMistypedPasswordLeavesTheSocketAndItsLogin() {
    server.command("ACL", "SETUSER", "app", "on", ">secret", "+@all", "~*");
    var redis = shared("redis://app:secret@127.0.0.1:" + server.port()).sync();
    long id = redis.clientId();

    assertThatThrownBy(() -> redis.auth("app", "typo")).hasMessageContaining("WRONGPASS");

    assertThat(redis.aclWhoami()).isEqualTo("app");
    assertThat(redis.clientId()).isEqualTo(id);
  }

  @Test
  void aServerThatRefusesPingKeepsItsSockets() throws Exception {
    server.command("ACL", "SETUSER", "app", "on", ">secret", "+@all", "-ping", "~*");
    var redis = shared("redis://app:secret@127.0.0.1:" + server.port()).sync();
    long id = redis.clientId();

    Thread.sleep(4000);
    assertThat(redis.clientId()).isEqualTo(id);
    server.command("CLIENT", "KILL", "USER", "app");

    assertThat(redis.exists("key")).isZero();
  }

  @Test
  void aRenamedCommandIsLearnedOnceAndThenKeepsItsConnection() throws Exception {
    var pool = pool(server.url(), 1);
    try (var connection = pool.borrow().get()) {
      Raw.send(connection, "MYDECR counter").get();
    }
    eventually("asked", () -> assertThat(server.calls("command|info")).isEqualTo(1));
    eventually("heard", () -> assertThat(server.clients()).isZero());

    for (int i = 0; i < 300; i++) {
      try (var connection = pool.borrow().get()) {
        Raw.send(connection, "MYDECR counter").get();
      }
    }

    assertThat(pool.stats().created()).isEqualTo(2);
    assertThat(server.calls("command|info")).isEqualTo(1);
  }

  @Test
  void declaredCommandsNeedNoQuestionAndOnlyReadsAreSentAgain() throws Exception {
    FaultProxy proxy = closing(FaultProxy.start(server));
    var builder = LettuceCarpool.of(proxy.url()).readCommands("mystrlen").writeCommands("MYDECR");
    var connection = closing(builder.shared());

    proxy.cutReplyAfter(0);
    assertThat(Raw.send(connection, "MYSTRLEN key").get(20, SECONDS)).containsExactly(0L);
    proxy.cutReplyAfter(0);
    assertThat(failureOf(Raw.send(connection, "MYDECR key")))
        .isInstanceOf(OutcomeUnknownException.class);

    assertThat(server.calls("command|info")).isZero();
    assertThatIllegalArgumentException().isThrownBy(() -> builder.readCommands("INCR"));
  }

  @Test
  void lettucesOwnPoolsTakeCarpoolsConnections() throws Exception {
    RedisClient client = client();
    RedisURI uri = RedisURI.create(server.url());
    var blocking =
        closing(
            ConnectionPoolSupport.createGenericObjectPool(
                client::connect,
                new GenericObjectPoolConfig<StatefulRedisConnection<String, String>>()));
    var async =
        closing(
            AsyncConnectionPoolSupport.createBoundedObjectPool(
                () -> client.connectAsync(StringCodec.UTF8, uri), BoundedPoolConfig.create()));

    try (var first = blocking.borrowObject();
        var second = async.acquire().get()) {
      assertThat(first.sync().incr("counter")).isEqualTo(1);
      assertThat(second.sync().incr("counter")).isEqualTo(2);
      assertThat(first.getCodec()).isSameAs(StringCodec.UTF8);
    }

    assertThat(blocking.getNumIdle()).isOne();
    eventually("returned", () -> assertThat(async.getIdle()).isOne());
  }

  @Test
  void aCommandListenerRunsOnTheCallerAndHearsOfATimeout() {
    RedisClient client = client();
    Queue<Object> events = new ConcurrentLinkedQueue<>();
    client.addListener(
        new CommandListener() {
          @Override
          public void commandStarted(CommandStartedEvent event) {
            events.add(Thread.currentThread());
          }

          @Override
          public void commandFailed(CommandFailedEvent event) {
            events.add(event.getCause().getClass());
          }
        });
    var connection = client.connect();
    connection.setTimeout(Duration.ofMillis(100));
    server.freeze();

    assertThat(failureOf(connection.async().get("key")))
        .isInstanceOf(RedisCommandTimeoutException.class);

    Thread caller = Thread.currentThread();
    eventually(
        "heard",
        () -> assertThat(events).containsExactly(caller, RedisCommandTimeoutException.class));
  }

  @Test
  void aBatchLeavesAsOneBlock() {
    var connection = shared(server.url());

    Threads.PLATFORM.run(
        4,
        _ -> {
          for (int round = 0; round < 20; round++) {
            var batch = Stream.generate(HabitsTest::increment).limit(200).toList();
            connection.dispatch(batch);
            assertThat(batch.getLast().get() - batch.getFirst().get()).isEqualTo(199);
          }
        });
  }

  private static AsyncCommand<String, String, Long> increment() {
    var key = new CommandArgs<>(StringCodec.UTF8).addKey("counter");
    return new AsyncCommand<>(
        new Command<>(CommandType.INCR, new IntegerOutput<>(StringCodec.UTF8), key));
  }

  @Test
  void aClientNameThatTheServerRefusesIsNamedAsTheCause() {
    RedisURI uri = RedisURI.create(server.url());
    uri.setClientName("a b");

    assertThatThrownBy(() -> LettuceCarpool.of(uri).shared())
        .isInstanceOf(RedisConnectionException.class)
        .hasMessageContaining("Client names cannot contain spaces")
        .hasRootCauseInstanceOf(RedisCommandExecutionException.class);
  }
}
