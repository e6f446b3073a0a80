package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.testing.WriteLedger.SCRIPT;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.testing.WriteLedger;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.Response;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/** One thread of mixed traffic. */
final class ChaosCaller {
  private static final String PADDING = "x".repeat(70_000);

  private final Subject subject;
  private final String key;
  private final Random random;
  private final WriteLedger ledger;
  private int calls;
  private int failures;
  private long slowestCommand;

  ChaosCaller(Subject subject, String key, long seed) {
    this.subject = subject;
    this.key = key;
    this.ledger = new WriteLedger(key);
    this.random = new Random(seed);
  }

  /** Makes one call, and checks its reply and that it ends within its deadline and the slack. */
  void call(Duration deadline) {
    String token = key + ":" + calls++;
    int roundTrips = 1;
    long start = System.nanoTime();
    try {
      switch (random.nextInt(20)) {
        case 0 -> {
          roundTrips = 3;
          transaction(token);
        }
        case 1 -> {
          roundTrips = 2;
          pipeline(token);
        }
        case 2 -> {
          roundTrips = 3;
          leaveStateBehind();
        }
        case 3 -> {
          roundTrips = 2;
          subscribe(token);
        }
        case 4 -> assertThat(subject.<Object>call(redis -> redis.blpop(0.01, "empty"))).isNull();
        case 5 -> echo(token + PADDING);
        case 6, 7, 8 -> writeOnce(offset -> script(offset, token));
        case 9, 10, 11, 12, 13 -> writeOnce(this::increment);
        default -> echo(token);
      }
    } catch (JedisException failure) {
      failures++;
    }
    long took = System.nanoTime() - start;
    assertThat(Duration.ofNanos(took)).isLessThan(deadline.multipliedBy(roundTrips).plus(SLACK));
    if (roundTrips == 1) {
      slowestCommand = Math.max(slowestCommand, took);
    }
  }

  private void echo(String token) {
    assertThat(subject.execute(echoOf(token))).isEqualTo(token);
  }

  private void writeOnce(Consumer<String> write) {
    int number = ledger.next();
    try {
      write.accept("#" + number);
      ledger.acknowledged(number);
    } catch (CommandNotSentException | JedisDataException refusal) {
      ledger.notRun(number);
      throw refusal;
    }
  }

  private void increment(String offset) {
    assertThat(subject.<Object>call(redis -> redis.bitfield(key, "INCRBY", "u8", offset, "1")))
        .isEqualTo(List.of(1L));
  }

  private void script(String offset, String token) {
    assertThat(subject.<Object>call(redis -> redis.eval(SCRIPT, 1, key, offset, token)))
        .isEqualTo(token);
  }

  private void pipeline(String token) {
    List<Integer> writes = IntStream.range(0, 5).mapToObj(_ -> ledger.next()).toList();
    List<Response<Object>> replies =
        subject.pipeline(pipeline ->
            writes.stream().map(n -> pipeline.eval(SCRIPT, 1, key, "#" + n, token + n)).toList());
    for (int n : writes) {
      assertThat(replies.get(n - writes.getFirst()).get()).isEqualTo(token + n);
      ledger.acknowledged(n);
    }
  }

  private void transaction(String token) {
    int number = ledger.next();
    Object reply =
        subject
            .transaction(transaction -> transaction.eval(SCRIPT, 1, key, "#" + number, token))
            .get(0);
    if (reply instanceof JedisDataException error) {
      throw error;
    }
    assertThat(reply).isEqualTo(token);
    ledger.acknowledged(number);
  }

  /**
   * If any of this reached the next borrower, its writes would go missing or its replies astray.
   */
  private void leaveStateBehind() {
    int number = ledger.next();
    ledger.notRun(number);
    subject.onConnection(connection -> {
      connection.select(random.nextInt(2));
      connection.executeCommand(Protocol.Command.MULTI);
      connection.executeCommand(
          new CommandArguments(Protocol.Command.EVAL).addObjects(SCRIPT, 1, key, "#" + number, ""));
      if (random.nextBoolean()) {
        connection.sendCommand(echoOf("unread"));
      }
    });
  }

  private void subscribe(String token) {
    subject.subscribe(
        new JedisPubSub() {
          @Override
          public void onSubscribe(String channel, int subscriptions) {
            assertThat(channel).isEqualTo(token);
            unsubscribe();
          }
        },
        token);
  }

  private static CommandArguments echoOf(String token) {
    return new CommandArguments(Protocol.Command.ECHO).add(token);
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

  long slowestCommandMillis() {
    return NANOSECONDS.toMillis(slowestCommand);
  }
}
