package dev.carpool.redis.topology;

import static dev.carpool.redis.Words.command;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.Commands;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeldWritesTest {
  @ParameterizedTest
  @CsvSource({
    "SET a 1,     false, GET b,    true",
    "SET a 1,     false, GET a,    false",
    "SET a 1,     false, MGET b a, false",
    "SET a 1,     false, DBSIZE,   false",
    "SET a 1,     false, PING,     true",
    "SET a 1,     false, SET b 1,  false",
    "SET a 1,     true,  GET a,    true",
    "EVAL text 0, false, GET b,    false",
    "SELECT 1,    true,  GET b,    false",
    "FLUSHALL,    false, GET b,    false",
    "FLUSHDB ASYNC, false, GET b,  false",
  })
  void aReadOvertakesOnlyIfNobodyCouldTell(
      String held, boolean awaited, String next, boolean overtakes) {
    HeldWrites writes = new HeldWrites();
    writes.add(command(held), Commands.classify(command(held)), awaited);

    assertThat(writes.mayOvertake(command(next), Commands.classify(command(next))))
        .isEqualTo(overtakes);
  }

  @ParameterizedTest
  @CsvSource({
    "GET a,                                false, false",
    "WAIT 1 0,                             false, false",
    "SET a 1,                              true,  true",
    "BLPOP a 0,                            true,  true",
    "EVAL text 0,                          true,  true",
    "XREADGROUP GROUP g c STREAMS s >,     true,  false",
    "SUBSCRIBE news,                       true,  false",
  })
  void aPauseHoldsAndConfirms(String line, boolean held, boolean confirmed) {
    Arguments words = command(line);

    assertThat(WritePause.holds(words, Commands.classify(words))).isEqualTo(held);
    assertThat(WritePause.needsConfirming(words, Commands.classify(words))).isEqualTo(confirmed);
  }
}
