package dev.carpool.redis.topology;

import static dev.carpool.redis.topology.SimulatedNetwork.QUESTION_TIMEOUT;
import static dev.carpool.redis.topology.SimulatedNetwork.address;
import static dev.carpool.redis.topology.SimulatedNetwork.words;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.EventConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.topology.SimulatedNetwork.Server;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Three Sentinels watch "old", whose replica is "new". Only the last is listed. */
class SentinelFollowerTest {
  private static final long USERS_TIMEOUT = 60_000;

  private final SimulatedNetwork network = new SimulatedNetwork();
  private final List<Sentinel> sentinels = Stream.of("s1", "s2", "s3").map(Sentinel::new).toList();
  private final Sentinel leader = sentinels.getFirst();
  private final Sentinel listed = sentinels.getLast();
  private final Driver driver = new Driver();
  private final SentinelFollower follower =
      new SentinelFollower("main", List.of(listed.server.address), driver, network);

  private final class Sentinel {
    final Server server;
    String primary = "old";
    long epoch = 3;
    String state = "";
    boolean narrowAcl;

    Sentinel(String name) {
      server = network.server(name);
      server.script = this::answer;
    }

    private Reply answer(String command) {
      if (command.equals("SENTINEL GET-MASTER-ADDR-BY-NAME main")) {
        return words(primary, "1");
      }
      return switch (narrowAcl ? "" : command) {
        case "SENTINEL MASTER main" -> words("config-epoch", "" + epoch, "failover-state", state);
        case "SENTINEL MYID" -> Reply.ofText(server.address.host());
        case "SENTINEL SENTINELS main" ->
            Reply.ofItems(
                sentinels.stream()
                    .filter(other -> !other.equals(this))
                    .map(other -> other.server.address.host())
                    .map(id -> words("flags", "sentinel", "runid", id, "ip", id, "port", "1"))
                    .toList());
        default -> Reply.ofError("NOPERM");
      };
    }

    void beginFailover() {
      state = "wait_promotion";
      server.publish("+try-failover", "master main old 1");
      server.publish("+elected-leader", "master main old 1");
    }

    void learnOfPromotion() {
      network.server("new").answersAs("master");
      primary = "new";
      epoch++;
      state = "";
    }

    void announceSwitch() {
      learnOfPromotion();
      server.publish("+switch-master", "main old 1 new 1");
    }
  }

  private final class Driver implements SentinelDriver {
    final List<String> primaries = new ArrayList<>();
    int refusals;

    @Override
    public CompletionStage<ControlConnection> connect(Address sentinel, boolean patient) {
      return network.server(sentinel).connect(timeout(patient), null).thenApply(link -> link);
    }

    @Override
    public CompletionStage<EventConnection> listen(
        Address sentinel, boolean patient, EventConnection.Listener listener) {
      return network.server(sentinel).connect(timeout(patient), listener);
    }

    private static long timeout(boolean patient) {
      return patient ? USERS_TIMEOUT : QUESTION_TIMEOUT;
    }

    @Override
    public ControlConnection.Connector server(Address address) {
      return network.server(address).connector();
    }

    @Override
    public void onPrimary(Address primary) {
      if (refusals-- > 0) {
        throw new IllegalStateException("The user's resolver has failed");
      }
      primaries.add(primary.host());
    }

    @Override
    public boolean hasServed() {
      return true;
    }
  }

  private CompletableFuture<Address> ask() {
    network.server("old").answersAs("master");
    network.server("new").answersAs("slave");
    return follower.awaitPrimary().toCompletableFuture();
  }

  private void start() {
    CompletableFuture<Address> found = ask();
    network.run(100);
    assertThat(found).isCompletedWithValue(address("old"));
  }

  private WritePause pause() {
    return requireNonNull(follower.pause(), "no pause");
  }

  @Test
  void anUnlistedSentinelPausesWritesUntilTheDriverHasMoved() {
    start();
    leader.beginFailover();
    network.run(0);
    WritePause pause = pause();
    var primariesAtTheEnd = pause.ended().thenApply(_ -> List.copyOf(driver.primaries));

    assertThat(pause.letsWorkFinish()).isTrue();
    network.run(50);
    assertThat(List.of(pause.letsWorkFinish(), pause.isReplicating())).containsExactly(false, true);
    network.run(50);
    assertThat(pause.isReplicating()).isFalse();

    network.run(1000);
    leader.learnOfPromotion();
    network.run(60);
    assertThat(primariesAtTheEnd).isCompletedWithValue(List.of("old", "new"));

    // The other two still name the old one, which still calls itself a primary.
    network.run(30_000);
    assertThat(driver.primaries).containsExactly("old", "new");
    assertThat(follower.pause()).isNull();
  }

  @Test
  void aPauseThatBeginsWithTheSwitchConfirmsNoWrite() {
    start();
    listed.announceSwitch();
    network.run(0);

    assertThat(List.of(pause().letsWorkFinish(), pause().isReplicating())).containsOnly(false);
  }

  @Test
  void aPromotionWithinTheFirstMomentEndsTheConfirming() {
    start();
    leader.beginFailover();
    leader.announceSwitch();
    network.run(0);

    assertThat(pause().isReplicating()).isFalse();
  }

  @Test
  void aFailoverThatAPollFindsConfirmsNoWrite() {
    start();
    leader.state = "wait_promotion";
    for (int millis = 0; millis < 1100 && follower.pause() == null; millis++) {
      network.run(1);
    }

    assertThat(pause().isReplicating()).isFalse();
  }

  @Test
  void aStuckFailoverPausesWritesOnceForThreeSeconds() {
    start();
    leader.beginFailover();
    network.run(2990);
    WritePause pause = pause();

    network.run(30);
    assertThat(pause.ended()).isCompleted();
    network.run(20_000);
    assertThat(follower.pausedOfLast(Nanos.ofMillis(60_000)))
        .isBetween(Nanos.ofMillis(3000), Nanos.ofMillis(3020));
    assertThat(follower.pausedOfLast(Nanos.ofMillis(20_000))).isZero();
  }

  @Test
  void anAbortEndsThePauseAtOnce() {
    start();
    leader.beginFailover();
    network.run(500);
    WritePause pause = pause();
    leader.state = "";
    leader.server.publish("-failover-abort-slave-timeout", "master main old 1");
    network.run(0);

    assertThat(pause.ended()).isCompleted();
  }

  @Test
  void aSentinelThatGetsNoVotesPausesWritesBriefly() {
    start();
    leader.state = "wait_start";
    leader.server.publish("+try-failover", "master main old 1");
    network.run(290);
    WritePause pause = pause();

    network.run(20);
    assertThat(pause.ended()).isCompleted();
  }

  @Test
  void anotherPrimarysFailoverPausesNothing() {
    start();
    leader.server.publish("+try-failover", "master main2 other 1");
    leader.server.publish("+switch-master", "main2 other 1 another 1");
    network.run(0);

    assertThat(follower.pause()).isNull();
  }

  @Test
  void thePauseLastsWhileADistantNewPrimaryIsChecked() {
    start();
    network.server("new").roundTripMillis = 4500;
    leader.announceSwitch();
    network.run(0);
    var primariesAtTheEnd = pause().ended().thenApply(_ -> List.copyOf(driver.primaries));

    network.run(4600);

    assertThat(primariesAtTheEnd).isCompletedWithValue(List.of("old", "new"));
  }

  @Test
  void oneSentinelThatNamesASilentServerPausesWritesOnce() {
    start();
    network.server("new").frozen = true;
    leader.announceSwitch();
    network.run(QUESTION_TIMEOUT + 100);

    for (int round = 0; round < 200; round++) {
      assertThat(follower.pause()).isNull();
      network.run(100);
    }
    assertThat(driver.primaries).containsExactly("old");
  }

  @Test
  void aStoppedJvmLooksAgainBeforeItEndsThePause() {
    start();
    leader.beginFailover();
    network.run(200);
    var primariesAtTheEnd = pause().ended().thenApply(_ -> List.copyOf(driver.primaries));
    leader.learnOfPromotion();

    network.stop(10_000);
    network.run(100);

    assertThat(primariesAtTheEnd).isCompletedWithValue(List.of("old", "new"));
  }

  @Test
  void aSwitchThatIsNeverAnnouncedIsFoundWithinASecond() {
    start();
    leader.learnOfPromotion();
    network.run(1020);

    assertThat(follower.primary()).isEqualTo(address("new"));
  }

  @Test
  void aMoveThatTheDriverRefusesIsTriedAgain() {
    start();
    driver.refusals = 1;
    leader.announceSwitch();
    network.run(1100);

    assertThat(driver.primaries).containsExactly("old", "new");
  }

  @Test
  void sentinelsThatAreSetUpAnewAreFollowedToAnEarlierEpoch() {
    start();
    for (Sentinel sentinel : sentinels) {
      sentinel.learnOfPromotion();
      sentinel.epoch = 0;
    }
    network.run(2100);

    assertThat(driver.primaries).containsExactly("old", "new");
  }

  @Test
  void anAclThatAllowsOnlyTheAddressStillFollows() {
    listed.narrowAcl = true;
    start();
    listed.announceSwitch();
    network.run(20);

    assertThat(driver.primaries).containsExactly("old", "new");
  }

  @Test
  void blackHoledConnectionsAreReplacedWithinFiveSecondsWhateverTheUsersTimeout() {
    start();
    sentinels.forEach(sentinel -> sentinel.server.blackHole());
    leader.announceSwitch();
    network.run(5000);

    assertThat(follower.primary()).isEqualTo(address("new"));
    assertThat(network.openConnections()).isEqualTo(6);
  }

  @Test
  void aSentinelThatIsSlowerThanCarpoolsQuestionsIsWaitedFor() {
    sentinels.forEach(sentinel -> sentinel.server.roundTripMillis = 8000);
    CompletableFuture<Address> found = ask();
    network.run(33_000);

    assertThat(found).isCompletedWithValue(address("old"));
  }

  @Test
  void aFrozenSentinelGetsTheUsersTimeoutAndALaterCallerAsksAgain() {
    listed.server.frozen = true;
    CompletableFuture<Address> found = ask();
    network.run(USERS_TIMEOUT - 10);
    assertThat(found).isNotDone();
    assertThat(network.openConnections()).isLessThan(10);

    network.run(20);
    assertThat(found.exceptionNow()).hasMessage("s3:1: Read timed out");

    listed.server.frozen = false;
    CompletableFuture<Address> later = ask();
    network.run(2600);
    assertThat(later).isCompletedWithValue(address("old"));
  }

  @Test
  void closingEndsThePauseAndLeavesNoConnection() {
    start();
    leader.beginFailover();
    network.run(10);
    WritePause pause = pause();

    follower.close();
    network.run(10_000);

    assertThat(pause.ended()).isCompleted();
    assertThat(network.openConnections()).isZero();
  }
}
