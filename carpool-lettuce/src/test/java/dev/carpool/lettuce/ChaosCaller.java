package dev.carpool.lettuce;

import static dev.carpool.testing.WriteLedger.SCRIPT;
import static io.lettuce.core.ScriptOutputType.VALUE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.Carpool;
import dev.carpool.PoolException;
import dev.carpool.testing.WriteLedger;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.TransactionResult;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** One thread of mixed traffic, through the sync, async and reactive APIs. */
final class ChaosCaller {
  private static final String PADDING = "x".repeat(70_000);

  /** What a loaded machine may add to a call. */
  private static final Duration SLACK = Duration.ofSeconds(2);

  /** What the callers share. */
  record Clients(
      StatefulRedisConnection<String, String> shared,
      Carpool<StatefulRedisConnection<String, String>> pool,
      StatefulRedisPubSubConnection<String, String> subscriber) {}

  private final Clients clients;
  private final String key;
  private final String[] keys;
  private final Random random;
  private final WriteLedger ledger;
  private int calls;
  private int failures;

  ChaosCaller(Clients clients, String key, long seed) {
    this.clients = clients;
    this.key = key;
    this.keys = new String[] {key};
    this.random = new Random(seed);
    this.ledger = new WriteLedger(key);
  }

  /** Makes one call, and checks its reply and that none of its waits outlasts the timeout. */
  void call(Duration timeout) {
    String token = key + ":" + calls++;
    int waits = 2;
    long start = System.nanoTime();
    try {
      switch (random.nextInt(20)) {
        case 0 -> {
          waits = 4;
          onBorrowed(redis -> transaction(redis.sync(), token));
        }
        case 1 -> onEither(redis -> pipeline(redis, token));
        case 2 -> {
          waits = 3;
          onBorrowed(this::leaveStateBehind);
        }
        case 3 -> {
          clients.subscriber().sync().subscribe(key);
          clients.subscriber().sync().unsubscribe(key);
        }
        case 4 -> onBorrowed(redis -> assertThat(redis.sync().blpop(0.01, "empty")).isNull());
        case 5 -> echo(token + PADDING);
        case 6, 7, 8 ->
            onEither(redis ->
                writeOnce(
                    token,
                    n ->
                        redis
                            .reactive()
                            .<String>eval(SCRIPT, VALUE, keys, "#" + n, token)
                            .next()
                            .toFuture()
                            .join()));
        case 9, 10, 11, 12, 13 ->
            onEither(redis ->
                writeOnce(token, n -> redis.sync().eval(SCRIPT, VALUE, keys, "#" + n, token)));
        default -> echo(token);
      }
    } catch (RedisException | PoolException _) {
      failures++;
    } catch (CompletionException e) {
      assertThat(e).hasCauseInstanceOf(RedisException.class);
      failures++;
    }
    assertThat(Duration.ofNanos(System.nanoTime() - start))
        .isLessThan(timeout.multipliedBy(waits).plus(SLACK));
  }

  private void onEither(Consumer<StatefulRedisConnection<String, String>> task) {
    if (random.nextBoolean()) {
      task.accept(clients.shared());
    } else {
      onBorrowed(task);
    }
  }

  private void onBorrowed(Consumer<StatefulRedisConnection<String, String>> task) {
    try (StatefulRedisConnection<String, String> redis = clients.pool().borrow().get()) {
      task.accept(redis);
    }
  }

  private void echo(String token) {
    onEither(redis -> assertThat(redis.sync().echo(token)).isEqualTo(token));
  }

  private void writeOnce(String token, IntFunction<String> write) {
    settle(ledger.next(), token, write);
  }

  private void settle(int number, String token, IntFunction<String> reply) {
    try {
      assertThat(reply.apply(number)).isEqualTo(token);
      ledger.acknowledged(number);
    } catch (RuntimeException failure) {
      if (isRefusal(failure)) {
        ledger.notRun(number);
      }
      throw failure;
    }
  }

  /** Looks no further than an unknown outcome, whose cause may be another command's error. */
  private static boolean isRefusal(Throwable failure) {
    return switch (failure) {
      case null -> false;
      case OutcomeUnknownException _ -> false;
      case CommandNotSentException _, RedisCommandExecutionException _ -> true;
      default -> isRefusal(failure.getCause());
    };
  }

  private void pipeline(StatefulRedisConnection<String, String> redis, String token) {
    List<Integer> writes = IntStream.range(0, 5).mapToObj(_ -> ledger.next()).toList();
    List<RedisFuture<String>> replies =
        writes.stream()
            .map(n -> redis.async().<String>eval(SCRIPT, VALUE, keys, "#" + n, token + n))
            .toList();
    for (int write : writes) {
      settle(
          write,
          token + write,
          n -> replies.get(n - writes.getFirst()).toCompletableFuture().join());
    }
  }

  private void transaction(RedisCommands<String, String> redis, String token) {
    redis.watch(key + ":watched");
    writeOnce(
        token,
        n -> {
          redis.multi();
          redis.eval(SCRIPT, VALUE, keys, "#" + n, token);
          TransactionResult result = redis.exec();
          if (result.<Object>get(0) instanceof RedisException error) {
            throw error;
          }
          return result.get(0);
        });
  }

  /** If any of this reached the next borrower, its writes would go missing. */
  private void leaveStateBehind(StatefulRedisConnection<String, String> redis) {
    int number = ledger.next();
    ledger.notRun(number);
    redis.sync().select(random.nextInt(2));
    redis.sync().multi();
    redis.sync().eval(SCRIPT, VALUE, keys, "#" + number, "");
  }

  WriteLedger ledger() {
    return ledger;
  }

  int calls() {
    return calls;
  }

  int failures() {
    return failures;
  }
}
