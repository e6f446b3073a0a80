package dev.carpool.redis.health;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.health.SilenceMonitor.Verdict;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.io.EOFException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The monitor's timing, against a scripted server. */
class SilenceMonitorTest {
  private static final long NEVER = -1;
  private static final long AN_HOUR = 3_600_000;

  private final AtomicLong clock = new AtomicLong(1);
  private final List<Connection> connections = new ArrayList<>();
  private final MonitoredSocket socket = new MonitoredSocket(this::connect, clock);
  private boolean frozen;
  private boolean listed = true;
  private int received;
  private String info = "redis_version:8.0.0";
  private boolean closesOnInfo;

  SilenceMonitorTest() {
    socket.afterCheck = () -> List.copyOf(connections).forEach(Connection::serve);
  }

  @ParameterizedTest
  @ValueSource(strings = {"GET k", "SET k v", "EXEC", "INFO"})
  void findsABlackHoleInUnderThreeSeconds(String command) {
    socket.owe(command);
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(2000L, 3000L);
    assertThat(connections).isNotEmpty().allMatch(connection -> connection.closed);
  }

  @Test
  void findsOneUnderAnIdleSocketWithAHeartbeat() {
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(3000L, 4000L);
    assertThat(socket.heartbeats).isEqualTo(1);
  }

  @Test
  void givesUpAPoolsIdleSocketSooner() {
    socket.owe(Unanswered.VALIDATION);
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(500L, 1500L);
  }

  @Test
  void holdsNothingAgainstASocketWhileTheServerIsSilent() {
    frozen = true;
    socket.owe("GET k");
    assertThat(socket.millisUntilDead(60_000)).isEqualTo(NEVER);
    assertThat(socket.monitor.check()).isEqualTo(Verdict.SILENT);
    assertThat(connections.stream().filter(connection -> !connection.closed)).hasSizeBetween(1, 4);

    frozen = false;
    assertThat(socket.millisUntilDead(1000)).as("its reply may be on its way").isEqualTo(NEVER);
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(0L, 3500L);
  }

  @Test
  void takesNoAnswerOfOneThreadAsEvidenceAgainstAnothersSockets() {
    info = "# Server\r\nkvrocks_version:2.14.0\r\n";
    socket.awaited = true;
    socket.owe("SINTERSTORE a b c");
    assertThat(socket.millisUntilDead(AN_HOUR)).isEqualTo(NEVER);
    assertThat(connections).hasSize(1);

    socket.awaited = false;
    socket.owe(Unanswered.HEARTBEAT);
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(30_000L, 33_000L);
    socket.owe(Unanswered.VALIDATION);
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(500L, 1500L);
  }

  @Test
  void findsABlackHoleToAProxyThatClosesOnInfo() {
    closesOnInfo = true;
    socket.owe("GET k");
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(2000L, 3500L);
  }

  @Test
  void countsAPauseOfThisJvmAsAMoment() {
    socket.owe("GET k");
    socket.monitor.check();
    clock.addAndGet(Nanos.ofMillis(AN_HOUR));
    assertThat(socket.monitor.check()).isEqualTo(Verdict.FINE);
    assertThat(connections).isEmpty();
  }

  @Test
  void leavesATransferThatMovesAlone() {
    socket.owe("GET k");
    for (int i = 0; i < 100; i++) {
      socket.progress++;
      assertThat(socket.millisUntilDead(1000)).isEqualTo(NEVER);
    }
    assertThat(connections).isEmpty();
  }

  @Test
  void allowsForALargeCommandInTheNetworksBuffers() {
    socket.owe(new Unanswered(0, false, true, 640_000, List.of(), false));
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(12_000L, 13_000L);
  }

  @Test
  void givesABlockItsWholeTimeAgainOnceTheServerResumes() {
    frozen = true;
    socket.owe("BLPOP q 10");
    assertThat(socket.millisUntilDead(20_000)).isEqualTo(NEVER);
    frozen = false;
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(11_000L, 15_000L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"BLPOP q 0", "VSIM k ELE e", "MY.COMMAND k"})
  void leavesDoubtToTheTimeout(String command) {
    socket.owe(command);
    assertThat(socket.millisUntilDead(AN_HOUR)).isEqualTo(NEVER);
    socket.owed = socket.owed.timedOut();
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(1000L, 2000L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"XREAD BLOCK 0 STREAMS s $", "BLPOP q 600", "VSIM k ELE e"})
  void findsABlackHoleUnderABlockThoughItsOwnConnectionFallsInToo(String command) {
    socket.info = record();
    socket.emptyLine = () -> received++;
    socket.owe(command);
    assertThat(socket.millisUntilDead(60_000)).isEqualTo(NEVER);
    assertThat(connections).hasSize(1);

    socket.emptyLine = () -> {};
    connections.get(0).blackHoled = true;
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(2000L, 4500L);
  }

  @Test
  void takesNothingFromAServerThatHasNeverListedTheSocket() {
    socket.info = record();
    listed = false;
    socket.owe("BLPOP q 0");
    assertThat(socket.millisUntilDead(60_000)).isEqualTo(NEVER);

    listed = true;
    assertThat(socket.millisUntilDead(1500)).isEqualTo(NEVER);
    listed = false;
    assertThat(socket.millisUntilDead(AN_HOUR)).isBetween(250L, 3000L);
  }

  @Test
  void closesAConnectionThatIsNoLongerAsked() {
    socket.info = record();
    socket.owe("BLPOP q 0");
    assertThat(socket.millisUntilDead(2000)).isEqualTo(NEVER);
    for (int i = 0; i < 11; i++) {
      socket.progress++;
      socket.millisUntilDead(1000);
    }
    assertThat(connections).singleElement().matches(connection -> connection.closed);
  }

  private String record() {
    return "id=7 addr=10.0.0.1:5 flags=b qbuf=" + received + " argv-mem=1\n";
  }

  private CompletionStage<ControlConnection> connect() {
    Connection connection = new Connection();
    connections.add(connection);
    return completedFuture(connection);
  }

  private final class Connection implements ControlConnection {
    boolean closed;
    boolean blackHoled;
    private CompletableFuture<Reply> reply = completedFuture(Reply.NIL);
    private String name = "";
    private long askedAt;

    @Override
    public CompletionStage<Reply> ask(List<byte[]> command) {
      name = new String(command.get(0), UTF_8);
      askedAt = clock.get();
      reply = new CompletableFuture<>();
      return reply;
    }

    void serve() {
      while (!reply.isDone() && !frozen && !blackHoled) {
        if (name.equals("INFO") && closesOnInfo) {
          reply.completeExceptionally(new EOFException());
        } else if (name.equals("INFO")) {
          reply.complete(Reply.ofText(info));
        } else {
          reply.complete(Reply.ofText(name.equals("CLIENT") && listed ? record() : ""));
        }
      }
      if (clock.get() - askedAt >= Nanos.ofMillis(5000)) {
        reply.completeExceptionally(new TimeoutException());
      }
    }

    @Override
    public void close() {
      closed = true;
    }
  }
}
