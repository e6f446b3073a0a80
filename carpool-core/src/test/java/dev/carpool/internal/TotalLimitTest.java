package dev.carpool.internal;

import static dev.carpool.CloseReason.DISPLACED;
import static dev.carpool.internal.Script.Act.HANG;
import static dev.carpool.internal.Script.Act.THROW;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.carpool.CloseReason;
import dev.carpool.KeyCounts;
import dev.carpool.Lease;
import dev.carpool.PoolException.Reason;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How keys share maxTotalAcrossKeys. */
class TotalLimitTest extends KeyedFixture {
  @Test
  void theLongestIdleObjectOfAnyKeyMakesRoom() {
    open(c -> c.maxTotalAcrossKeys(3));
    use("a", "b", "c", "a", "d");
    assertThat(script("b").destroyed).containsOnly(entry(1, DISPLACED));
    assertThat(pool.countsByKey().keySet()).containsExactly("a", "c", "d");
  }

  @Test
  void aKeyAtItsOwnLimitDisplacesNothing() {
    open(c -> c.maxTotal(1).maxTotalAcrossKeys(2));
    use("a");
    borrow("b", 1);
    assertThat(queue("b")).isNotDone();
    assertThat(pool.stats().destroyed()).isZero();
  }

  @Test
  void anObjectKeepsItsPlaceUntilItIsDestroyed() {
    open(c -> c.maxTotalAcrossKeys(1));
    use("a");
    script("a").on("destroy", HANG);
    var waiter = queue("b");
    pass(1000);
    assertThat(script("b").calls).isEmpty();
    script("a").release();
    leaseOf(waiter);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void keysGetPlacesInTheOrderThatTheyAsked(boolean hot) {
    open(c -> c.maxTotalAcrossKeys(1));
    for (int i = 0; hot && i < 1100; i++) {
      pool.borrow("a").close();
    }
    Lease<Integer> held = pool.borrow("a");
    for (var waiter : List.of(queue("b"), queue("c"), queue("d"))) {
      assertThat(waiter).isNotDone();
      held.close();
      held = leaseOf(waiter);
    }
  }

  @Test
  void aKeyWithALongLineGivesPlacesToANewcomerUntilTheyHaveTheSameNumber() {
    open(c -> c.maxTotalAcrossKeys(4));
    List<Lease<Integer>> held = borrow("busy", 4);
    queue("busy", 20);
    queue("new", 20);
    pass(100);
    for (Lease<Integer> lease : held) {
      lease.close();
      time.settle();
    }
    assertThat(pool.counts("new")).isEqualTo(new KeyCounts(2, 0, 18));
    assertThat(pool.counts("busy")).isEqualTo(new KeyCounts(2, 0, 18));
  }

  @Test
  void aKeyWhoseOwnLoansNeverEndStillGetsAPlace() {
    open(c -> c.maxTotalAcrossKeys(3));
    borrow("stuck", 2);
    Lease<Integer> held = pool.borrow("busy");
    var line = queue("busy", 2);
    var waiter = queue("stuck");
    pass(999);
    held.close();
    assertThat(waiter).isNotDone();
    pass(1);
    leaseOf(line.getFirst()).close();
    leaseOf(waiter);
  }

  @Test
  void anInvalidatedObjectsPlaceGoesToTheKeyThatAskedFirst() {
    open(c -> c.maxTotalAcrossKeys(1));
    Lease<Integer> held = pool.borrow("a");
    var first = queue("b");
    var second = queue("a");
    held.invalidate();
    leaseOf(first);
    assertThat(second).isNotDone();
  }

  @Test
  void aHostThatHangsInCreationLeavesHalfOfThePlaces() {
    open(c -> c.maxTotalAcrossKeys(8));
    script("hung").on("create", HANG);
    queue("hung", 20);
    pass(5000);
    assertThat(script("hung").hanging()).isEqualTo(4);
    queue("healthy", 4).forEach(this::leaseOf);
  }

  @Test
  void aHostThatHangsInDestructionCostsAnotherKeyFiftyMilliseconds() {
    open(c -> c.maxTotalAcrossKeys(4));
    borrow("hung", 3).forEach(Lease::close);
    use("spare");
    script("hung").on("destroy", HANG);
    var waiter = queue("healthy");
    pass(50);
    leaseOf(waiter);
    assertThat(script("hung").hanging()).isEqualTo(1);
  }

  @Test
  void aHostThatRefusesFailsOnlyItsOwnBorrowersAndHoldsNoPlace() {
    open(c -> c.maxTotalAcrossKeys(2));
    use("a", "b");
    script("down").on("create", THROW);
    for (var waiter : queue("down", 10)) {
      assertThat(failureOf(waiter).reason()).isEqualTo(Reason.CREATE_FAILED);
    }
    assertThat(pool.countsByKey()).containsOnlyKeys("b");
    leaseOf(queue("a"));
    assertThat(pool.stats().destroyed()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({"false,false", "false,true", "true,false", "true,true"})
  void whoWillNotWaitStillDisplacesAnIdleObject(boolean byZeroWait, boolean onCallers) {
    onCaller = onCallers;
    open(c ->
        byZeroWait
            ? c.maxTotalAcrossKeys(1).maxWait(Duration.ZERO)
            : c.maxTotalAcrossKeys(1).blockWhenExhausted(false));
    use("a");
    borrow("b", 1);
    assertThatThrownBy(() -> pool.borrow("c")).hasMessageStartingWith("Every object is in use");
    assertThat(pool.countsByKey()).containsOnlyKeys("b");
  }

  @Test
  void aWaiterForAPlaceCountsOnOtherKeysBlocksAndThenNamesTheirHolders() {
    open(c -> c.maxTotalAcrossKeys(1));
    pool.borrow("a").blockFor(ofMinutes(1));
    var waiter = queue("b");
    pass(89_000);
    assertThat(waiter).isNotDone();
    pass(1250);
    assertThat(failureOf(waiter))
        .hasMessageContainingAll("maxTotalAcrossKeys=1", Thread.currentThread().getName());
  }

  @Test
  void aLongLineOfKeysWaitsAsLongAsItMoves() {
    open(c -> c.maxTotal(1).maxTotalAcrossKeys(1));
    Lease<Integer> held = pool.borrow("a");
    for (var waiter : List.of(queue("b"), queue("c"), queue("d"), queue("d"))) {
      pass(25_000);
      held.close();
      held = leaseOf(waiter);
    }
  }

  @Test
  void otherKeysTrafficDoesNotKeepAStalledKeysWaiter() {
    open(c -> c.maxTotal(1));
    borrow("stalled", 1);
    var waiter = queue("stalled");
    for (int second = 0; second < 31; second++) {
      use("busy");
      pass(1000);
    }
    assertThat(failureOf(waiter).reason()).isEqualTo(Reason.TIMEOUT);
  }

  @Test
  void aWaiterThatGivesUpLeavesNoClaim() {
    open(c -> c.maxTotalAcrossKeys(1).maxWait(ofSeconds(1)));
    Lease<Integer> held = pool.borrow("a");
    queue("b").cancel(false);
    var late = queue("c");
    pass(1000);
    assertThat(failureOf(late).reason()).isEqualTo(Reason.TIMEOUT);
    held.close();
    assertThat(pool.countsByKey()).containsExactly(entry("a", new KeyCounts(0, 1, 0)));
  }

  @Test
  void addObjectAndPrepareDisplaceNothing() {
    open(c -> c.maxTotalAcrossKeys(3).minIdle(2));
    pool.prepare("a");
    pool.prepare("b");
    pool.addObject("c");
    assertThat(pool.countsByKey())
        .containsExactly(entry("a", new KeyCounts(0, 2, 0)), entry("b", new KeyCounts(0, 1, 0)));
  }

  @Test
  void theLimitCanChangeWhileThePoolRuns() {
    open(c -> c.maxTotalAcrossKeys(3));
    use("a");
    List<Lease<Integer>> held = borrow("b", 2);
    change(c -> c.maxTotalAcrossKeys(1));
    assertThat(script("a").destroyed).containsOnly(entry(1, CloseReason.SURPLUS));
    held.getFirst().close();
    assertThat(script("b").destroyed).containsOnly(entry(1, CloseReason.SURPLUS));
    var waiter = queue("c");
    assertThat(waiter).isNotDone();
    change(c -> c.maxTotalAcrossKeys(-1));
    leaseOf(waiter);
  }

  @Test
  void aLateObjectOfAForgottenKeyIsDestroyed() {
    open(c -> c.maxTotalAcrossKeys(1).createTimeout(ofSeconds(1)));
    script("slow").on("create", HANG);
    var waiter = queue("slow");
    pass(1000);
    assertThat(failureOf(waiter)).hasCauseInstanceOf(TimeoutException.class);
    script("slow").release();
    time.settle();
    assertThat(script("slow").destroyed).containsOnly(entry(1, CloseReason.SURPLUS));
    leaseOf(queue("other"));
  }

  /** On the manual clock every call is brief. */
  private void replaceUntilCallsCountAsBrief() {
    for (int i = 0; i < 260; i++) {
      use("a", "b");
    }
    script("a").threads.clear();
    script("b").threads.clear();
  }

  @Test
  void briefCallsRunOnTheBorrowerUnlessItHasADeadline() {
    open(c -> c.maxTotalAcrossKeys(1));
    replaceUntilCallsCountAsBrief();
    use("a", "b");
    assertThat(script("a").threads).containsExactly(Thread.currentThread());
    script("b").threads.clear();
    pool.borrow("a", ofSeconds(1)).close();
    assertThat(script("b").threads).hasSize(1).doesNotContain(Thread.currentThread());
  }

  @Test
  void whoWillNotWaitIsRefusedIfItsBriefDestructionFreesNoPlace() {
    open(c -> c.maxTotalAcrossKeys(2).blockWhenExhausted(false));
    Lease<Integer> held = pool.borrow("held");
    replaceUntilCallsCountAsBrief();
    script("b").on("destroy", HANG);
    CompletableFuture<Lease<Integer>> borrower = new CompletableFuture<>();
    Thread thread =
        Thread.ofPlatform()
            .start(() -> borrower.completeAsync(() -> pool.borrow("a"), Runnable::run));
    EngineFixture.until(() -> script("b").hanging() == 1);
    change(c -> c.maxTotalAcrossKeys(1));
    script("b").release();
    EngineFixture.until(() ->
        Arrays.stream(thread.getStackTrace()).anyMatch(at -> at.getMethodName().equals("park")));
    pass(250);
    EngineFixture.until(borrower::isDone);
    assertThat(failureOf(borrower).reason()).isEqualTo(Reason.EXHAUSTED);
    held.close();
  }

  @Test
  void aBorrowerDoesNotKeepWhatItMadeIfALateObjectHasTakenItsPlace() {
    open(c -> c.maxTotalAcrossKeys(1).createTimeout(ofSeconds(1)));
    replaceUntilCallsCountAsBrief();
    script("late").on("create", HANG);
    script("own").on("create", HANG);
    var timedOut = queue("late");
    CompletableFuture<Lease<Integer>> own = new CompletableFuture<>();
    Thread.ofPlatform().start(() -> own.completeAsync(() -> pool.borrow("own"), Runnable::run));
    EngineFixture.until(() -> pool.counts("own").waiters() == 1);
    var second = queue("late");
    pass(1000);
    EngineFixture.until(() -> script("own").hanging() == 1 && timedOut.isDone());
    script("late").release();
    EngineFixture.until(second::isDone);

    script("own").release();
    EngineFixture.until(() -> own.isDone() || script("own").count("destroy") == 1);

    assertThat(pool.stats().active()).isEqualTo(1);
    second.join().close();
    own.join().close();
  }

  @Test
  void aBriefCallThatHangsAfterAllStillTimesOutAndFreesItsPlace() {
    open(c -> c.maxTotalAcrossKeys(1).createTimeout(ofSeconds(1)));
    replaceUntilCallsCountAsBrief();
    script("hung").on("create", HANG);
    var borrower = CompletableFuture.supplyAsync(() -> pool.borrow("hung"), time::execute);
    pass(1000);
    leaseOf(queue("a"));
    script("hung").release();
    assertThat(failureOf(borrower)).hasCauseInstanceOf(TimeoutException.class);
  }
}
