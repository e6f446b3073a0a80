package dev.carpool.internal;

import static dev.carpool.internal.Script.Act.HANG;
import static dev.carpool.internal.Script.Act.SAY_INVALID;
import static dev.carpool.internal.Script.Act.THROW;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.carpool.CloseReason;
import dev.carpool.Lease;
import dev.carpool.PoolException;
import dev.carpool.PoolException.Reason;
import java.io.IOException;
import java.net.ConnectException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CreationTest extends EngineFixture {
  @Test
  void createsInParallelOffTheCallersThread() {
    open(c -> c.maxTotal(5));
    script.on("create", HANG);
    var waiters = Stream.generate(this::queue).limit(7).toList();
    assertThat(script.hanging()).isEqualTo(5);
    assertThat(script.threads).doesNotContain(Thread.currentThread());
    script.release();
    time.settle();
    assertThat(waiters).filteredOn(CompletableFuture::isDone).hasSize(5);
  }

  @Test
  void aCreationOutlivesItsCallerAndJoinsThePool() {
    open(c -> c.maxWait(ofSeconds(2)));
    script.on("create", HANG);
    var waiter = queue();
    pass(2000);
    assertThat(failureOf(waiter).reason()).isEqualTo(Reason.TIMEOUT);
    script.release();
    time.settle();
    assertThat(pool.tryBorrow().get()).isEqualTo(1);
  }

  @Test
  void nobodyCountsOnAnEarlierCallersSlowCreation() {
    open(c -> c.maxWait(ofSeconds(2)));
    script.on("create 1", HANG);
    var first = queue();
    pass(2000);
    assertThat(first).isCompletedExceptionally();
    assertThat(objectOf(queue())).isEqualTo(2);
  }

  @Test
  void aHungCreationGivesUpItsPlaceAndALateObjectDoesNotExceedMaxTotal() {
    open(c -> c.maxTotal(1).createTimeout(ofSeconds(1)));
    script.on("create 1", HANG);
    var first = queue();
    pass(1000);
    assertThat(failureOf(first))
        .hasCauseInstanceOf(TimeoutException.class)
        .hasMessageContaining("createTimeout");
    var second = queue();
    pass(20);
    assertThat(objectOf(second)).isEqualTo(2);
    script.release();
    time.settle();
    assertThat(script.destroyed).containsOnly(entry(1, CloseReason.SURPLUS));
  }

  @ParameterizedTest
  @EnumSource(names = {"THROW", "THROW_ERROR"})
  void failsAtOnceWithTheCauseIfNothingCanComeBack(Script.Act act) {
    open(c -> c);
    pool.borrow().holdIndefinitely();
    script.on("create", act);
    PoolException failure = failureOf(pool::borrow);
    assertThat(failure.reason()).isEqualTo(Reason.CREATE_FAILED);
    assertThat(failure)
        .hasRootCauseMessage("create 2 failed")
        .hasMessageContaining("create 2 failed");
    assertThat(pool.lastCreateFailure()).isSameAs(failure.getCause());
  }

  @Test
  void goesOnWaitingIfAnObjectCanComeBack() {
    open(c -> c.maxWait(ofSeconds(2)));
    Lease<Integer> held = pool.borrow();
    script.on("create", THROW);
    var served = queue();
    var unlucky = queue();
    pass(1000);
    held.close();
    assertThat(objectOf(served)).isEqualTo(1);
    pass(1000);
    assertThat(failureOf(unlucky))
        .hasCauseInstanceOf(IOException.class)
        .hasMessageContaining("last create failure");
    assertThat(swallowed).isNotEmpty();
  }

  @Test
  void failFastGivesEachBorrowerItsOwnAttempt() {
    open(c -> c.failFast(true));
    borrow(1);
    script.on("create", THROW);
    assertThat(failureOf(pool::borrow)).hasRootCauseMessage("create 2 failed");
    assertThat(failureOf(pool::borrow)).hasRootCauseMessage("create 3 failed");
    script.heal();
    assertThat(cycle()).isEqualTo(4);
  }

  @Test
  void aBorrowerWhoArrivesDuringBackOffGetsANewAttemptAtOnce() {
    open(c -> c);
    script.on("create", THROW);
    failureOf(pool::borrow);
    script.heal();
    assertThat(objectOf(queue())).isEqualTo(2);
    assertThat(pool.lastCreateFailure()).isNull();
  }

  @Test
  void aCrowdSharesAFewProbesAndTheirFailure() {
    open(c -> c);
    script.createFailure = new ConnectException("refused");
    failureOf(pool::borrow);
    script.on("create", HANG);
    var crowd = Stream.generate(this::queue).limit(100).toList();
    assertThat(script.hanging()).isEqualTo(2);
    script.release();
    time.settle();
    assertThat(script.count("create")).isBetween(4L, 5L);
    assertThat(crowd)
        .allSatisfy(
            waiter -> assertThat(failureOf(waiter).reason()).isEqualTo(Reason.CREATE_FAILED));
  }

  @Test
  void backsOffWithJitterAndRefillsWithNoTraffic() {
    script.on("create", THROW);
    open(c -> c.minIdle(8));
    pass(2000);
    Set<Long> gaps = new HashSet<>();
    for (int probe = 0; probe < 12; probe++) {
      long before = script.count("create");
      long gap = 0;
      for (; script.count("create") == before; gap++) {
        pass(1);
      }
      if (probe > 0) {
        gaps.add(gap);
      }
    }
    assertThat(gaps).hasSizeGreaterThan(3).allMatch(gap -> gap >= 249 && gap <= 501);
    script.heal();
    pass(500);
    assertThat(pool.stats().idle()).isEqualTo(8);
  }

  @Test
  void fewProbesRunAtOnce() {
    open(c -> c);
    script.on("create", THROW);
    failureOf(pool::borrow);
    script.on("create", HANG);
    change(c -> c.minIdle(8));
    pass(5000);
    assertThat(script.hanging()).isEqualTo(2);
  }

  @Test
  void minIdleIsFilledAtTheStartAndKeptWithinMaxTotal() {
    open(c -> c.minIdle(2).maxTotal(3));
    assertThat(pool.stats().idle()).isEqualTo(2);
    borrow(1);
    time.settle();
    assertThat(pool.stats().idle()).isEqualTo(2);
    pool.borrow().invalidate();
    borrow(1);
    time.settle();
    assertThat(pool.stats().idle()).isEqualTo(1);
    assertThat(pool.stats().active()).isEqualTo(2);
  }

  @Test
  void prepareFillsOrThrows() {
    script.on("create", THROW);
    open(c -> c.minIdle(100).maxTotal(100));
    assertThat(failureOf(pool::prepare).reason()).isEqualTo(Reason.CREATE_FAILED);
    script.heal();
    time.settle();
    pool.prepare();
    assertThat(pool.stats().idle()).isEqualTo(100);
  }

  @Test
  void addObjectAddsWhileThereIsRoom() {
    open(c -> c.maxIdle(2));
    script.on("create 1", THROW);
    assertThat(failureOf(pool::addObject)).hasRootCauseMessage("create 1 failed");
    for (int i = 0; i < 3; i++) {
      pool.addObject();
    }
    assertThat(script.calls)
        .containsExactly("create 1", "create 2", "passivate 2", "create 3", "passivate 3");
  }

  @Test
  void anObjectBornAfterCloseIsDestroyed() {
    script.on("create", HANG);
    open(c -> c.minIdle(1));
    pool.close();
    script.release();
    time.settle();
    assertThat(script.destroyed).containsOnly(entry(1, CloseReason.POOL_CLOSED));
  }

  @Test
  void whileConnectsAreRefusedEachBorrowerFailsAtOnceOnItsOwnAttempt() {
    open(c -> c);
    borrow(1);
    for (int borrow = 0; borrow < 20; borrow++) {
      IOException refusal = new IOException(new ConnectException("refused"));
      script.createFailure = refusal;
      assertThat(failureOf(queue()).getCause()).isSameAs(refusal);
    }
    assertThat(script.count("create")).isEqualTo(21);
  }

  @Test
  void aBorrowerNeverGetsTheErrorOfAnAttemptThatBeganBeforeIt() {
    open(c -> c.maxTotal(1));
    script.createFailure = new IOException("wrong password");
    script.on("create 1", HANG);
    var early = queue();
    var late = queue();
    script.onCreate = () -> script.createFailure = null;
    script.release();
    assertThat(failureOf(early)).hasRootCauseMessage("wrong password");
    assertThat(objectOf(late)).isEqualTo(2);
  }

  @Test
  void aTimeoutDoesNotCiteAnEarlierAttemptsErrorAsItsCause() {
    open(c -> c.maxWait(ofSeconds(1)));
    script.on("create", THROW);
    failureOf(pool::borrow);
    script.on("create", HANG);
    var waiter = queue();
    pass(1000);
    assertThat(failureOf(waiter)).hasNoCause();
  }

  @Test
  void anObjectThatIsMadeButNeverFitCostsEachBorrowerOneAttempt() {
    open(c -> c.testOnBorrow(true));
    script.on("validate", SAY_INVALID);
    for (int borrow = 0; borrow < 20; borrow++) {
      assertThat(failureOf(queue()).reason()).isEqualTo(Reason.UNFIT);
    }
    pass(5000);
    assertThat(script.count("create")).isEqualTo(20);
  }
}
