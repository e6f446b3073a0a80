package dev.carpool.redis.flow;

import static dev.carpool.redis.Words.command;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.flow.WriteSharing.Company;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.io.EOFException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.junit.jupiter.api.Test;

class WriteSharingTest {
  private long now;
  private int questions;
  private CompletionStage<Reply> answer = limit("normal 0 0 0 slave 1 1 1");

  private final ControlConnection connection =
      new ControlConnection() {
        @Override
        public CompletionStage<Reply> ask(List<byte[]> command) {
          questions++;
          return answer;
        }

        @Override
        public void close() {}
      };
  private final WriteSharing sharing =
      new WriteSharing(() -> completedFuture(connection), () -> now);

  private static CompletionStage<Reply> limit(String value) {
    return completedFuture(Reply.ofItems(List.of(Reply.ofText("name"), Reply.ofText(value))));
  }

  private Company after(long seconds) {
    now += Nanos.ofMillis(seconds * 1000);
    sharing.onWaitingWrite(now);
    return sharing.company();
  }

  @Test
  void readsJoinWritesOnlyWhileTheServerLimitsNoOutput() {
    assertThat(sharing.company()).isEqualTo(Company.WRITES);
    assertThat(after(0)).isEqualTo(Company.ANY);
    answer = limit("normal 8388608 0 0 slave 1 1 1");
    assertThat(after(29)).isEqualTo(Company.ANY);
    assertThat(after(1)).isEqualTo(Company.WRITES);
  }

  @Test
  void lostWritesKeepReadsAwayUntilTheNextAnswer() {
    after(0);
    sharing.onWritesLost();
    assertThat(after(29)).isEqualTo(Company.WRITES);
    assertThat(after(1)).isEqualTo(Company.ANY);
  }

  @Test
  void aServerThatRefusesTheQuestionIsAskedOnce() {
    answer = completedFuture(Reply.ofError("NOPERM no"));
    assertThat(after(0)).isEqualTo(Company.WRITES);
    assertThat(after(1000)).isEqualTo(Company.WRITES);
    assertThat(questions).isOne();
  }

  @Test
  void behindAProxyWritesTravelAlone() {
    answer = CompletableFuture.failedStage(new EOFException());
    assertThat(after(0)).isEqualTo(Company.NONE);
  }

  @Test
  void underAnOutputLimitAWriteThatReturnsDataTravelsAlone() {
    answer = limit("normal 8388608 0 0 slave 1 1 1");
    after(0);
    for (String line : List.of("EVAL script 0", "LPOP k 9", "SET k v GET", "JSON.ARRPOP k")) {
      assertThat(sharing.company(command(line))).as(line).isEqualTo(Company.NONE);
    }
    assertThat(sharing.company(command("SET k v NX"))).isEqualTo(Company.WRITES);
    answer = limit("normal 0 0 0 slave 1 1 1");
    after(30);
    assertThat(sharing.company(command("EVAL script 0"))).isEqualTo(Company.ANY);
  }
}
