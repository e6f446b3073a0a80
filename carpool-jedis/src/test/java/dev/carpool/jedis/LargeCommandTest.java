package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.carpool;
import static dev.carpool.jedis.Fixtures.stats;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.carpool.PoolConfig;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.RedisClient;

/** A large command takes a socket of its own, and neither starves others nor is starved. */
class LargeCommandTest {
  private static final String LARGE = "x".repeat(1 << 20);

  @AutoClose private final RedisServer server = RedisServer.start();

  @Test
  void smallCommandsGoOnWhileLargeOnesTakeEverySocket() throws Exception {
    try (RedisClient client = carpool(server, 2).client()) {
      List<Future<String>> writes = pausedWrites(client, 5, 2);
      assertThat(client.exists("large")).isFalse();
      finish(writes);
    }
  }

  @Test
  void itWaitsItsTurnInAPoolThatFailsFast() throws Exception {
    try (RedisClient client = failingFast(2)) {
      finish(pausedWrites(client, 5, 2));
    }
  }

  @Test
  void aPinThatWaitedForItFailsFastOnceAnotherHasTheSocket() throws Exception {
    try (RedisClient client = failingFast(1)) {
      List<Future<String>> write = pausedWrites(client, 1, 1);
      Future<List<String>> first = Threads.PLATFORM.submit(() -> client.blpop(0, "jobs"));
      await().until(() -> stats(client).waiters() == 1);
      var second = Threads.PLATFORM.submit(() -> catchThrowable(() -> client.blpop(0, "jobs")));
      await().until(() -> stats(client).waiters() == 2);

      finish(write);

      assertThat(second.get(20, SECONDS)).isInstanceOf(CommandNotSentException.class);
      server.command("RPUSH", "jobs", "one");
      assertThat(first.get(20, SECONDS)).containsExactly("jobs", "one");
    }
  }

  @Test
  void aCloseRefusesItWhileItWaits() throws Exception {
    RedisClient client = carpool(server, 1).client();
    pausedWrites(client, 1, 1);
    var waiting = Threads.PLATFORM.submit(() -> catchThrowable(() -> client.set("late", LARGE)));
    await().until(() -> stats(client).waiters() == 1);
    Thread closer = beginClose(client::close);

    server.command("CLIENT", "UNPAUSE");

    assertThat(waiting.get(20, SECONDS)).isInstanceOf(CommandNotSentException.class);
    closer.join();
    assertThat(server.reply("GET", "late")).isNull();
  }

  @Test
  @SuppressWarnings("deprecation") // JedisPool is what Carpool replaces.
  void whileACloseWaitsForItNoOtherCommandLeaves() throws Exception {
    JedisPool pool = carpool(server, 2).pool();
    try (Jedis writing = pool.getResource();
        Jedis holding = pool.getResource();
        Jedis waiting = pool.getResource();
        Jedis late = pool.getResource()) {
      holding.watch("key");
      server.command("CLIENT", "PAUSE", "30000", "WRITE");
      var _ = Threads.PLATFORM.submit(() -> writing.set("large", LARGE));
      await().until(() -> server.info("blocked_clients").equals("1"));
      var pin = Threads.PLATFORM.submit(() -> catchThrowable(() -> waiting.watch("key")));
      await().until(() -> pool.getNumWaiters() == 1);
      Thread closer = beginClose(pool::close);

      holding.close();

      assertThat(pin.get(20, SECONDS)).isInstanceOf(CommandNotSentException.class);
      assertThat(catchThrowable(() -> late.echo(LARGE)))
          .isInstanceOf(CommandNotSentException.class);
      closer.join();
      assertThat(server.calls("watch")).isOne();
    }
  }

  @Test
  @SuppressWarnings("deprecation") // JedisPool is what Carpool replaces.
  void aCloseRefusesItThoughASocketIsIdle() throws Exception {
    JedisPool pool = carpool(server, 2).pool();
    pool.addObjects(2);
    try (Jedis writing = pool.getResource();
        Jedis late = pool.getResource()) {
      server.command("CLIENT", "PAUSE", "30000", "WRITE");
      var _ = Threads.PLATFORM.submit(() -> writing.set("large", LARGE));
      await().until(() -> server.info("blocked_clients").equals("1"));
      Thread closer = beginClose(pool::close);

      assertThat(catchThrowable(() -> late.echo(LARGE)))
          .isInstanceOf(CommandNotSentException.class);
      closer.join();
      assertThat(server.calls("echo")).isZero();
    }
  }

  @Test
  void itMovesToTheSpareWhenABlockedCallerTakesTheLastSocket() throws Exception {
    try (RedisClient client = carpool(server, 1).client()) {
      List<Future<String>> first = pausedWrites(client, 1, 1);
      Future<List<String>> pop = Threads.PLATFORM.submit(() -> client.blpop(0, "jobs"));
      await().until(() -> stats(client).waiters() == 1);
      Future<String> second = Threads.PLATFORM.submit(() -> client.set("large", LARGE));
      await().until(() -> stats(client).waiters() == 2);

      finish(List.of(first.get(0), second));

      server.command("RPUSH", "jobs", "one");
      assertThat(pop.get(20, SECONDS)).containsExactly("jobs", "one");
    }
  }

  @Test
  void itDoesNotWaitForAPipelineThatBeganWithALargeCommand() throws Exception {
    try (RedisClient client = carpool(server, 1).client();
        AbstractPipeline pipeline = client.pipelined()) {
      pipeline.set("piped", LARGE);
      pipeline.incr("n");

      assertThat(Threads.PLATFORM.submit(() -> client.set("large", LARGE)).get(20, SECONDS))
          .isEqualTo("OK");
    }
  }

  @Test
  void anInterruptWithdrawsItFromTheLine() throws Exception {
    try (RedisClient client = carpool(server, 1).client()) {
      List<Future<String>> first = pausedWrites(client, 1, 1);
      var failure = new FutureTask<>(() -> catchThrowable(() -> client.set("withdrawn", LARGE)));
      Thread caller = new Thread(failure);
      caller.start();
      await().until(() -> stats(client).waiters() == 1);

      caller.interrupt();

      assertThat(failure.get(20, SECONDS)).isInstanceOf(CommandNotSentException.class);
      finish(first);
      assertThat(client.exists("withdrawn")).isFalse();
      assertThat(stats(client).active()).isZero();
    }
  }

  /** Returns once the close waits for the commands in flight, or is over. */
  private static Thread beginClose(Runnable close) {
    Thread closer = new Thread(close);
    closer.start();
    await()
        .pollInterval(Duration.ofMillis(1))
        .until(() -> closer.getState() == Thread.State.TIMED_WAITING || !closer.isAlive());
    return closer;
  }

  private RedisClient failingFast(int maxTotal) {
    PoolConfig.Builder config = PoolConfig.builder().maxTotal(maxTotal).blockWhenExhausted(false);
    return carpool(server, maxTotal).config(config.maxWait(Duration.ofMinutes(1)).build()).client();
  }

  /** Returns once the paused server holds a write on each socket, and the rest wait for one. */
  private List<Future<String>> pausedWrites(RedisClient client, int count, int sockets) {
    server.command("CLIENT", "PAUSE", "30000", "WRITE");
    List<Future<String>> writes = new ArrayList<>();
    while (writes.size() < count) {
      writes.add(Threads.PLATFORM.submit(() -> client.set("large", LARGE)));
      String held = String.valueOf(Math.min(writes.size(), sockets));
      await().until(() -> server.info("blocked_clients").equals(held));
    }
    await().until(() -> stats(client).waiters() == count - sockets);
    return writes;
  }

  private void finish(List<Future<String>> writes) throws Exception {
    server.command("CLIENT", "UNPAUSE");
    for (Future<String> write : writes) {
      assertThat(write.get(20, SECONDS)).isEqualTo("OK");
    }
  }
}
