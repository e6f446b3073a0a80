package dev.carpool.internal;

import static dev.carpool.internal.Script.Act.HANG;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.carpool.CloseReason;
import dev.carpool.Lease;
import dev.carpool.PoolException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WaitingTest extends EngineFixture {
  @Test
  void timesOutAtMaxWaitAndSaysWhoHolds() {
    open(c -> c.maxTotal(1).maxWait(ofSeconds(2)));
    borrow(1);
    var blocked = block(pool::borrow);
    var async = queue();
    pass(1999);
    assertThat(pool.stats().waiters()).isEqualTo(2);
    pass(1);
    until(blocked::isDone);
    for (var waiter : List.of(blocked, async)) {
      assertThat(failureOf(waiter).reason()).isEqualTo(Reason.TIMEOUT);
      assertThat(failureOf(waiter))
          .hasMessageContainingAll(
              "2000 ms", "'test'", "active=1", Thread.currentThread().getName());
    }
    assertThat(pool.stats().timeouts()).isEqualTo(2);
  }

  @Test
  void aBorrowCanHaveItsOwnDeadline() {
    open(c -> c.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    var brief = block(() -> pool.borrow(ofMillis(10)));
    var endless = block(() -> pool.borrow(Duration.ofSeconds(Long.MAX_VALUE)));
    pass(10);
    until(brief::isDone);
    pass(60_000);
    held.close();
    assertThat(failureOf(brief).reason()).isEqualTo(Reason.TIMEOUT);
    assertThat(endless.join().get()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whoWillNotWaitStillGetsItsOwnCreationOrCheck(boolean byZeroWait) {
    open(c ->
        byZeroWait
            ? c.maxTotal(1).maxWait(Duration.ZERO)
            : c.maxTotal(1).blockWhenExhausted(false));
    assertThat(cycle()).isEqualTo(1);
    pass(1000);
    assertThat(pool.borrow().get()).isEqualTo(1);
    assertThat(failureOf(pool::borrow).reason()).isEqualTo(Reason.EXHAUSTED);
    assertThat(failureOf(queue()).reason()).isEqualTo(Reason.EXHAUSTED);
  }

  @Test
  void anAsyncBorrowWithADeadlineAlwaysWaits() {
    open(c -> c.maxTotal(1).blockWhenExhausted(false));
    Lease<Integer> held = pool.borrow();
    var waiter = pool.borrowAsync(ofSeconds(1));
    held.close();
    assertThat(objectOf(waiter)).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void servesWaitersInOrder(boolean fair) {
    open(c -> c.maxTotal(1).fairness(fair));
    heat();
    Lease<Integer> held = pool.borrow();
    var waiters = List.of(block(pool::borrow), queue(), block(pool::borrow), block(pool::borrow));
    for (var waiter : waiters) {
      held.close();
      held = waiter.join();
    }
    assertThat(held.get()).isEqualTo(1);
  }

  @Test
  void withFairnessNobodyOvertakes() {
    open(c -> c.maxTotal(1).fairness(true));
    Lease<Integer> held = pool.borrow();
    var waiter = block(pool::borrow);
    held.close();
    assertThat(pool.tryBorrow()).isNull();
    assertThat(waiter.join().get()).isEqualTo(1);
  }

  @Test
  void withoutFairnessAGreedyThreadCannotStarveAWaiter() {
    open(c -> c.maxTotal(1));
    heat();
    Lease<Integer> held = pool.borrow();
    var waiter = block(pool::borrow);
    while (held != null) {
      held.close();
      held = pool.tryBorrow();
    }
    assertThat(waiter.join().get()).isEqualTo(1);
  }

  @Test
  void afterALongLoanTheObjectGoesStraightToTheWaiter() {
    open(c -> c.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    var waiter = block(pool::borrow);
    pass(1);
    held.close();
    assertThat(pool.tryBorrow()).isNull();
    assertThat(waiter.join().get()).isEqualTo(1);
  }

  @Test
  void anInterruptEndsTheWaitAndKeepsTheFlag() {
    open(c -> c.maxTotal(1));
    borrow(1);
    Thread.currentThread().interrupt();
    assertThat(failureOf(pool::borrow).reason()).isEqualTo(Reason.INTERRUPTED);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(pool.stats().waiters()).isZero();
  }

  @Test
  void aCancelledBorrowLeavesTheLine() {
    open(c -> c.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    var cancelled = queue();
    var next = queue();
    cancelled.cancel(true);
    assertThat(pool.stats().waiters()).isEqualTo(1);
    held.close();
    assertThat(objectOf(next)).isEqualTo(1);
  }

  @Test
  void anObjectOnItsWayToACancelledBorrowIsNotLost() {
    open(c -> c.maxTotal(1));
    script.on("activate", HANG);
    queue().cancel(true);
    script.release();
    assertThat(objectOf(queue())).isEqualTo(1);
  }

  @Test
  void aLongChainOfAsyncBorrowersDoesNotOverflowTheStack() {
    open(c -> c.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    var chain =
        Stream.generate(() -> pool.borrowAsync().thenAccept(Lease::close)).limit(3000).toList();
    held.close();
    time.settle();
    assertThat(chain).allSatisfy(link -> assertThat(link).isCompleted());
  }

  @Test
  void invalidationAndGrowthMakeRoomForWaiters() {
    open(c -> c.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    var first = queue();
    var second = queue();
    held.invalidate();
    assertThat(objectOf(first)).isEqualTo(2);
    change(c -> c.maxTotal(2));
    assertThat(objectOf(second)).isEqualTo(3);
  }

  @Test
  void closeWakesAllWaitersAndDestroysLentObjectsOnReturn() {
    open(c -> c.maxTotal(1));
    heat();
    Lease<Integer> held = pool.borrow();
    var waiters = List.of(block(pool::borrow), queue(), block(pool::borrow));
    pool.close();
    for (var waiter : waiters) {
      until(waiter::isDone);
      assertThat(failureOf(waiter).reason()).isEqualTo(Reason.CLOSED);
    }
    assertThat(held.get()).isEqualTo(1);
    held.close();
    assertThat(script.destroyed).containsOnly(entry(1, CloseReason.POOL_CLOSED));
    assertThat(pool.tryBorrow()).isNull();
    for (Runnable call :
        List.<Runnable>of(pool::borrow, pool::addObject, pool::prepare, pool::evict)) {
      assertThat(failureOf(call).reason()).isEqualTo(Reason.CLOSED);
    }
  }
}
