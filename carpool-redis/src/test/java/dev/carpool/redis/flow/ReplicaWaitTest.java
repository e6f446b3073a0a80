package dev.carpool.redis.flow;

import static dev.carpool.redis.Words.command;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplicaWaitTest {
  private long now = 1;

  private ReplicaWait start(String line, boolean mayBlock) {
    return Objects.requireNonNull(ReplicaWait.of(command(line), mayBlock, () -> now));
  }

  private static String next(ReplicaWait wait) {
    return wait.next().stream().map(word -> new String(word, US_ASCII)).collect(joining(" "));
  }

  private static Reply pair(String local, String replicas) {
    return Reply.ofItems(List.of(Reply.ofText(local), Reply.ofText(replicas)));
  }

  @Test
  void allConnectionsShareOneTimeoutWhichNeverBecomesEndless() {
    ReplicaWait timed = start("WAIT 2 100", true);
    ReplicaWait endless = start("WAITAOF 1 2 0", true);
    now += Nanos.ofMillis(30);
    assertThat(next(timed)).isEqualTo("WAIT 2 70");
    now += Nanos.ofMillis(500);
    assertThat(next(timed)).isEqualTo("WAIT 2 1");
    assertThat(next(endless)).isEqualTo("WAITAOF 1 2 0");
    assertThat(next(start("WAIT 2 0", false))).isEqualTo("WAIT 0 1");
  }

  @ParameterizedTest
  @CsvSource({"WAIT 1", "WAIT x 1", "WAIT 1 -1", "WAITAOF 1 1"})
  void badArgumentsAreLeftToTheServer(String line) {
    assertThat(ReplicaWait.of(command(line), true, () -> now)).isNull();
  }

  @Test
  void theAnswerIsTheLeastOfEachCount() {
    assertThat(ReplicaWait.least(pair("1", "0"), pair("0", "2"))).isEqualTo(pair("0", "0"));
  }

  @Test
  void anEarlierAnswerStandsOnlyForItsWritesAndItsCounts() {
    WriteRecord writes = new WriteRecord();
    writes.confirm(10, Reply.ofText("1"));
    assertThat(writes.confirmed(10, start("WAIT 1 0", true))).isEqualTo(Reply.ofText("1"));
    assertThat(writes.confirmed(11, start("WAIT 1 0", true))).isNull();
    assertThat(writes.confirmed(10, start("WAIT 2 0", true))).isNull();
    assertThat(writes.confirmed(10, start("WAITAOF 0 1 0", true))).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "SET k v px 30000, true, true",
    "SET k v NX PX 30000, true, false",
    "INCR n, true, true",
    "XADD s * f v, true, true",
    "XADD s NOMKSTREAM * f v, true, false",
    "XADD s IDMP p 1 * f v, false, false",
    "SET k v NX GET, false, false",
    "SET k v EXAT 1, false, false",
    "DEL k, false, false",
    "EVAL script 0, false, false"
  })
  void onlySomeWritesAreCertainToBeReplicated(String line, boolean unlessNil, boolean always) {
    assertThat(Replication.isCertain(command(line), true)).isEqualTo(unlessNil);
    assertThat(Replication.isCertain(command(line), false)).isEqualTo(always);
  }
}
