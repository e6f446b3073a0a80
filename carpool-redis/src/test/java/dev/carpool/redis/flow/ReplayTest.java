package dev.carpool.redis.flow;

import static dev.carpool.redis.Words.command;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.Commands;
import dev.carpool.redis.flow.Replay.Standing;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayTest {
  /** A command marked {@code 2:} is another thread's, one marked {@code -:} is given up. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          GET a; INFO; config get port; SELECT 1; AUTH secret; WAIT 1 0 | yyyyyy
          FT.SEARCH index *; TS.RANGE a - +; SCRIPT LOAD x; CLIENT ID    | yyyy
          INCR a; BLPOP a 0; EVAL x 0; PUBLISH a b; CONFIG SET a b       | nnnnn
          FLUSHALL; CLIENT KILL ID 1; FT.CURSOR READ i 1; CL.THROTTLE a  | nnnn
          XREADGROUP GROUP g c STREAMS a >; XREAD BLOCK 0 STREAMS a $; XADD a * f v | yyn
          GET a; SET a 1; GET a                                          | nny
          GET a; SET b 1                                                 | yn
          GET a; 2:SET a 1                                               | yn
          SUNION a b; RENAME c b                                         | nn
          DBSIZE; PING; SET a 1                                          | nyn
          GET a; EVAL x 0                                                | nn
          GET a; PUBLISH a b                                             | yn
          GET a; -:SET a 1                                               | nn
          GET a; -:SELECT 1; GET a                                       | ynn
          -:GET a; GET a                                                 | ny
          """)
  void sendsAgainWhatCannotGiveAWrongResult(String lost, String expected) {
    boolean[] again = Replay.plan(Stream.of(lost.split("; ")).map(ReplayTest::lost).toList());

    StringBuilder verdicts = new StringBuilder();
    for (boolean one : again) {
      verdicts.append(one ? 'y' : 'n');
    }
    assertThat(verdicts).hasToString(expected);
  }

  private static Replay.Lost lost(String marked) {
    Arguments command = command(marked.replaceFirst("^.:", ""));
    return new Replay.Lost(
        command,
        Commands.classify(command),
        marked.startsWith("2:") ? 2 : 1,
        marked.startsWith("-:") ? Standing.GIVEN_UP : Standing.AWAITED);
  }
}
