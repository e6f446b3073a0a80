package dev.carpool.internal;

import static dev.carpool.internal.Script.Act.HANG;
import static dev.carpool.internal.Script.Act.THROW;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.CloseReason;
import dev.carpool.Lease;
import dev.carpool.PoolException.Reason;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Whatever a life-cycle method does, the pool's one place comes free for the next borrower. */
class MisbehaviourTest extends EngineFixture {
  private void openSmall() {
    open(c ->
        c.maxTotal(1)
            .maxWait(ofMinutes(1))
            .createTimeout(ofSeconds(5))
            .testOnCreate(true)
            .testOnBorrow(true)
            .testOnReturn(true));
  }

  @ParameterizedTest
  @EnumSource(names = {"THROW", "THROW_ERROR", "HANG"})
  void onTheWayOut(Script.Act act) {
    openSmall();
    int object = 0;
    for (String method : List.of("create", "validate", "activate")) {
      script.on(method + " " + ++object, act);
      var victim = queue();
      pass(1000);
      var next = queue();
      pass(10_000);
      // Whichever is served ends its loan, so that the place is free for the other.
      var _ = victim.thenAccept(Lease::invalidate);
      assertThat(objectOf(next)).as(method).isGreaterThan(object);
      object = objectOf(next);
      next.join().invalidate();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "validate,THROW",
    "validate,THROW_ERROR",
    "validate,HANG",
    "passivate,THROW",
    "passivate,THROW_ERROR",
    "passivate,HANG",
    "destroy,THROW",
    "destroy,THROW_ERROR",
    "destroy,HANG"
  })
  void onTheWayBack(String method, Script.Act act) {
    openSmall();
    Lease<Integer> held = pool.borrow();
    var waiter = queue();
    script.on(method + " 1", act);
    time.execute(method.equals("destroy") ? held::invalidate : held::close);
    pass(5500);
    assertThat(objectOf(waiter)).isEqualTo(2);
    assertThat(script.destroyed).containsOnlyKeys(1);
    assertThat(swallowed).hasSize(act == HANG ? 0 : 1);
  }

  @ParameterizedTest
  @CsvSource({
    "activate,THROW",
    "activate,HANG",
    "validate,THROW_ERROR",
    "validate,HANG",
    "passivate,THROW",
    "passivate,HANG"
  })
  void inAnEvictionRun(String method, Script.Act act) {
    open(c -> c);
    fill(3);
    script.on(method + " 1", act);
    script.on("destroy 1", act);
    pass(30_000);
    assertThat(script.calls).contains("validate 2", "validate 3");
    pass(60_000);
    assertThat(script.destroyed).containsOnlyKeys(1, 2, 3).containsEntry(3, CloseReason.EVICTED);
    assertThat(borrow(8)).hasSize(8);
  }

  @Test
  void anObjectKeepsItsPlaceUntilItIsDestroyed() {
    open(c -> c.maxTotal(1));
    script.on("destroy", HANG);
    time.execute(pool.borrow()::invalidate);
    time.settle();
    var waiter = queue();
    pass(1000);
    assertThat(script.count("create")).isEqualTo(1);
    script.release();
    assertThat(objectOf(waiter)).isEqualTo(2);
  }

  @Test
  void anAsyncBorrowKeepsItsDeadlineWhenActivationHangs() {
    open(c -> c.maxWait(ofSeconds(2)));
    script.on("activate", HANG);
    var waiter = queue();
    pass(2000);
    assertThat(failureOf(waiter).reason()).isEqualTo(Reason.TIMEOUT);
  }

  @Test
  void aThrowingListenerDoesNoHarm() {
    open(c ->
        c.maxTotal(1)
            .swallowedExceptionListener(failure -> {
              throw new IllegalStateException();
            }));
    script.on("passivate", THROW);
    assertThat(List.of(cycle(), cycle())).containsExactly(1, 2);
  }

  @Test
  void nobodyWaitsOnASlowCheckBesideAFreePlace() {
    open(c -> c);
    fill(1);
    script.on("validate", HANG);
    pass(30_000);
    var waiter = pool.borrowAsync(ofMillis(200));
    pass(100);
    assertThat(objectOf(waiter)).isEqualTo(2);
  }

  @Test
  void aHungQuestionAboutUseCostsOneThreadAndStopsNoMaintenance() {
    open(c -> c.abandonedTimeout(ofSeconds(1)));
    borrow(1);
    fill(1);
    script.on("wasUsedWithin", HANG);
    pass(91_000);
    assertThat(script.hanging()).isEqualTo(1);
    assertThat(pool.stats().leaks()).isEqualTo(1);
    assertThat(script.destroyed).containsOnlyKeys(2);
    change(c -> c.removeAbandonedOnMaintenance(true));
    pass(30_000);
    assertThat(script.destroyed).containsOnlyKeys(1, 2);
  }

  @Test
  void aCreationThatRetiresTheOthersDoesNotLoop() {
    open(c -> c);
    script.onCreate = pool::retireAll;
    script.on("create 1", Script.Act.THROW);
    assertThat(failureOf(queue())).hasRootCauseMessage("create 1 failed");
    var waiter = queue();
    pass(20);
    assertThat(objectOf(waiter)).isEqualTo(2);
  }

  @Test
  void clearCoversAnObjectUnderExamination() {
    open(c -> c);
    fill(1);
    script.on("validate", HANG);
    pass(30_000);
    pool.clear();
    script.release();
    time.settle();
    assertThat(script.destroyed).containsOnlyKeys(1);
  }

  @Test
  void closeEndsAnAsyncBorrowWhoseActivationHangs() {
    open(c -> c);
    script.on("activate", HANG);
    var waiter = queue();
    pool.close();
    assertThat(failureOf(waiter).reason()).isEqualTo(Reason.CLOSED);
    assertThat(script.destroyed).containsOnlyKeys(1);
  }

  @Test
  void aWaiterThatIsServedTwiceIsCountedOnce() {
    open(c -> c.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    var waiter = queue();
    pass(1000);
    script.on("activate 1", Script.Act.THROW);
    held.close();
    assertThat(objectOf(waiter)).isEqualTo(2);
    assertThat(pool.stats().waitTime()).isEqualTo(ofSeconds(1));
  }
}
