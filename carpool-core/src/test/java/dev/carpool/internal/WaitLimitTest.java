package dev.carpool.internal;

import static dev.carpool.internal.Script.Act.HANG;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What ends a wait when no maxWait is set, or one with Commons Pool's meaning. */
class WaitLimitTest extends EngineFixture {
  @Test
  void waitsAsLongAsLoansComeBack() {
    open(c -> c.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    var line = List.of(queue(), block(pool::borrow), queue(), block(pool::borrow));
    for (var waiter : line) {
      pass(29_000);
      held.close();
      held = waiter.join();
    }
    assertThat(pool.stats().longestWait()).isEqualTo(ofSeconds(116));
  }

  @Test
  void failsThirtySecondsAfterTheLastReturnAndNamesTheHolder() {
    open(c -> c.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    var first = queue();
    var stalled = List.of(queue(), block(pool::borrow));
    pass(10_000);
    held.close();
    assertThat(objectOf(first)).isEqualTo(1);
    pass(29_900);
    assertThat(pool.stats().waiters()).isEqualTo(2);
    pass(350);
    for (var waiter : stalled) {
      until(waiter::isDone);
      assertThat(failureOf(waiter).reason()).isEqualTo(Reason.TIMEOUT);
      assertThat(failureOf(waiter))
          .hasMessageContainingAll("none was returned for 30 s", Thread.currentThread().getName());
    }
  }

  @Test
  void aNewcomerToAStalledPoolHasItsOwnThirtySeconds() {
    open(c -> c.maxTotal(1));
    borrow(1);
    pass(60_000);
    var waiter = queue();
    pass(29_900);
    assertThat(waiter).isNotDone();
    pass(350);
    assertThat(failureOf(waiter).reason()).isEqualTo(Reason.TIMEOUT);
  }

  @Test
  void aBlockThatWillEndCountsAsMovementAndIsNoLeak() {
    open(c -> c.maxTotal(1).abandonedTimeout(ofSeconds(40)));
    pool.borrow().blockFor(ofMinutes(2));
    var waiter = queue();
    pass(149_000);
    assertThat(waiter).isNotDone();
    assertThat(pool.stats().leaks()).isZero();
    pass(1250);
    assertThat(failureOf(waiter).reason()).isEqualTo(Reason.TIMEOUT);
  }

  @Test
  void anEndlessBlockOrAnEarlierLoansBlockIsNoMovement() {
    open(c -> c.maxTotal(2));
    pool.borrow().blockFor(PoolConfig.FOREVER);
    try (Lease<Integer> earlier = pool.borrow()) {
      earlier.blockFor(ofMinutes(10));
    }
    borrow(1);
    var waiter = queue();
    pass(30_250);
    assertThat(failureOf(waiter).reason()).isEqualTo(Reason.TIMEOUT);
  }

  @Test
  void aPauseOfTheProcessIsNoStall() {
    open(c -> c.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    var waiter = queue();
    time.freeze(ofMinutes(1));
    pass(1000);
    held.close();
    assertThat(objectOf(waiter)).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"create", "validate", "activate"})
  void aLifecycleWithItsOwnTimeoutsIsWaitedFor(String method) {
    script.ownTimeouts = true;
    open(c -> c.maxTotal(1));
    if (!method.equals("create")) {
      fill(1);
      pass(1000);
    }
    script.on(method, HANG);
    var waiter = queue();
    pass(120_000);
    script.release();
    assertThat(objectOf(waiter)).isEqualTo(1);
    assertThat(script.destroyed).isEmpty();
  }

  @Test
  void theWholeLineWaitsForACreationThatEndsByItsOwnTimeout() {
    script.ownTimeouts = true;
    open(c -> c.maxTotal(2));
    script.on("create", HANG);
    var line = Stream.generate(() -> queue().thenAccept(Lease::close)).limit(5).toList();
    pass(50_000);
    script.release();
    time.settle();
    assertThat(line).allSatisfy(waiter -> assertThat(waiter).isCompleted());
  }

  @Test
  void commonsPoolsMaxWaitBoundsOnlyTheWaitForSomeoneElsesObject() {
    open(c -> c.maxTotal(1).maxWaitWhenExhausted(ofSeconds(1)));
    script.on("create", HANG);
    var creator = block(pool::borrow);
    var second = queue();
    pass(1000);
    assertThat(failureOf(second).reason()).isEqualTo(Reason.TIMEOUT);
    pass(4000);
    script.release();
    assertThat(creator.join().get()).isEqualTo(1);
  }

  @Test
  void anAsyncBorrowInLineWaitsWhateverTheSettings() {
    open(c -> c.maxTotal(1).blockWhenExhausted(false).maxWait(Duration.ZERO));
    Lease<Integer> held = pool.borrow();
    var waiter = pool.borrowAsyncInLine();
    pass(20_000);
    held.close();
    assertThat(objectOf(waiter)).isEqualTo(1);
  }

  @Test
  void failWaitersSparesThoseWhoCameLately() {
    open(c -> c.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    var old = queue();
    pass(2000);
    var recent = queue();
    IOException cause = new IOException("silent");
    pool.failWaiters(ofSeconds(2), cause);
    assertThat(failureOf(old).getCause()).isSameAs(cause);
    held.close();
    assertThat(objectOf(recent)).isEqualTo(1);
  }

  @Test
  void oneObjectCanBeAskedFor() {
    open(c -> c);
    fill(3);
    assertThat(pool.tryBorrow(1)).extracting(Lease::get).isEqualTo(1);
    assertThat(pool.tryBorrow(1)).isNull();
    assertThat(borrow(2)).extracting(Lease::get).containsExactly(3, 2);
  }

  @Test
  void anInterruptFlagSetEarlierDoesNotRefuseABorrowThatNeedsNoReturn() {
    open(c -> c);
    Thread.currentThread().interrupt();
    List<Integer> objects = Stream.generate(this::cycle).limit(2).toList();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(objects).containsExactly(1, 1);
  }
}
