package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Waiting.DEADLINE;
import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.carpool.Carpool;
import dev.carpool.PoolStats;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.jedis.StandaloneBuilder;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.management.ObjectName;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.commands.JedisCommands;

/** The pool or the client under test, behind one face. */
@SuppressWarnings("deprecation") // JedisPool is under test.
final class Subject implements AutoCloseable {
  private final Mode mode;
  private final JedisPool pool;
  private final RedisClient client;
  private final Carpool<?> engine;

  Subject(Mode mode, StandaloneBuilder builder) {
    this.mode = mode;
    pool = mode.client() ? null : builder.pool();
    client = mode.client() ? builder.client() : null;
    engine = JedisCarpool.engines(product()).get(0);
  }

  Object product() {
    return mode.client() ? client : pool;
  }

  Carpool<?> engine() {
    return engine;
  }

  PoolStats stats() {
    return engine.stats();
  }

  /** Opens this many sockets. */
  Subject warm(int sockets) {
    eventually(() -> {
      while (stats().idle() < sockets) {
        assertThatCode(engine::addObject).doesNotThrowAnyException();
      }
    });
    return this;
  }

  <T> T call(Function<JedisCommands, T> command) {
    if (mode.client()) {
      return command.apply(client);
    }
    try (Jedis jedis = pool.getResource()) {
      return command.apply(jedis);
    }
  }

  String get(String key) {
    return call(redis -> redis.get(key));
  }

  String set(String key, String value) {
    return call(redis -> redis.set(key, value));
  }

  long incr(String key) {
    return call(redis -> redis.incr(key));
  }

  List<String> blpop(int seconds, String key) {
    return call(redis -> redis.blpop(seconds, key));
  }

  Object execute(CommandArguments arguments) {
    var command = new CommandObject<>(arguments, BuilderFactory.ENCODED_OBJECT);
    return call(redis ->
        redis instanceof Jedis jedis
            ? jedis.getConnection().executeCommand(command)
            : client.executeCommand(command));
  }

  <T> T pipeline(Function<AbstractPipeline, T> commands) {
    return call(redis -> {
      try (AbstractPipeline pipeline =
          redis instanceof Jedis jedis ? jedis.pipelined() : client.pipelined()) {
        return commands.apply(pipeline);
      }
    });
  }

  List<Object> transaction(Consumer<AbstractTransaction> commands) {
    return call(redis -> {
      try (AbstractTransaction transaction =
          redis instanceof Jedis jedis ? jedis.multi() : client.multi()) {
        commands.accept(transaction);
        return transaction.exec();
      }
    });
  }

  void onConnection(Consumer<Connection> commands) {
    if (mode.client()) {
      try (Connection connection = client.getPool().getResource()) {
        commands.accept(connection);
      }
    } else {
      try (Jedis jedis = pool.getResource()) {
        commands.accept(jedis.getConnection());
      }
    }
  }

  /** Returns when the listener has unsubscribed. */
  void subscribe(JedisPubSub listener, String channel) {
    if (mode.client()) {
      client.subscribe(listener, channel);
      return;
    }
    try (Jedis jedis = pool.getResource()) {
      jedis.subscribe(listener, channel);
    }
  }

  /** Borrows a handle and pins a socket to it, with a transaction that is left open. */
  AutoCloseable pin() {
    if (mode.client()) {
      AbstractTransaction transaction = client.transaction(false);
      transaction.watch("watched");
      return transaction;
    }
    Jedis jedis = pool.getResource();
    jedis.watch("watched");
    return jedis;
  }

  /** Starts a call on the mode's kind of thread. */
  <T> Future<T> start(Callable<T> call) {
    return mode.threads().submit(call);
  }

  /** Starts a call whose result is what it throws. */
  Future<Throwable> startFailing(ThrowingCallable call) {
    return start(() -> catchThrowable(call));
  }

  /** Asserts that a call throws within the default deadline. */
  AbstractThrowableAssert<?, Throwable> assertFails(ThrowingCallable call) {
    return assertThat(resultOf(startFailing(call), DEADLINE.plus(SLACK))).isNotNull();
  }

  /** Asserts that nobody holds or awaits a socket any more. */
  void assertAtRest() {
    eventually(() -> {
      PoolStats stats = stats();
      assertThat(stats.active()).as("active").isZero();
      assertThat(stats.pending()).as("waiting or queued").isZero();
      assertThat(stats.sharing().pinned()).as("pinned").isZero();
    });
  }

  List<String> threadNames() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.contains(engine.name()))
        .toList();
  }

  List<ObjectName> beans() {
    return ManagementFactory.getPlatformMBeanServer().queryNames(null, null).stream()
        .filter(name -> name.toString().contains(engine.name()))
        .toList();
  }

  @Override
  public void close() {
    if (mode.client()) {
      client.close();
    } else {
      pool.close();
    }
  }
}
