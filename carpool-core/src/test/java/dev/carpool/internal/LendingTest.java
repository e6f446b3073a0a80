package dev.carpool.internal;

import static dev.carpool.internal.Script.Act.HANG;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.within;

import dev.carpool.CloseReason;
import dev.carpool.Holder;
import dev.carpool.Lease;
import dev.carpool.PoolStats;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LendingTest extends EngineFixture {
  @Test
  void runsTheLifeCycleInOrder() {
    open(c -> c.testOnCreate(true).testOnBorrow(true).testOnReturn(true));
    cycle();
    pool.borrow().invalidate();
    assertThat(script.calls)
        .containsExactly(
            "create 1",
            "validate 1",
            "activate 1",
            "validate 1",
            "validate 1",
            "passivate 1",
            "activate 1",
            "validate 1",
            "destroy 1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anEndedLeaseCanChangeNothing(boolean hot) {
    open(c -> c.maxTotal(1));
    if (hot) {
      heat();
    }
    Lease<Integer> old = pool.borrow();
    old.close();
    Lease<Integer> current = pool.borrow();
    old.close();
    old.invalidate();
    old.holdIndefinitely();
    assertThatThrownBy(old::get).isInstanceOf(IllegalStateException.class);
    assertThat(current.get()).isEqualTo(1);
    assertThat(pool.tryBorrow()).isNull();
    assertThat(pool.holders()).extracting(Holder::indefinite).containsExactly(false);
  }

  @ParameterizedTest
  @CsvSource({"true,true", "true,false", "false,true", "false,false"})
  void lendsInExactStackOrQueueOrder(boolean lifo, boolean hot) {
    open(c -> c.lifo(lifo).maxTotal(-1));
    Deque<Integer> model = new ArrayDeque<>(List.of(cycle()));
    if (hot) {
      heat();
    }
    List<Lease<Integer>> held = new ArrayList<>();
    Random random = new Random(1);
    for (int step = 0; step < 400; step++) {
      if (step % 50 == 0) {
        pool.addObject();
        shelve(model, (int) pool.stats().created(), lifo);
      } else if (!model.isEmpty() && (held.isEmpty() || random.nextInt(5) < 2)) {
        held.add(pool.borrow());
        assertThat(held.get(held.size() - 1).get()).isEqualTo(model.removeFirst());
      } else {
        Lease<Integer> lease = held.remove(random.nextInt(held.size()));
        shelve(model, lease.get(), lifo);
        lease.close();
      }
    }
  }

  private static void shelve(Deque<Integer> model, int object, boolean lifo) {
    if (lifo) {
      model.addFirst(object);
    } else {
      model.addLast(object);
    }
  }

  @Test
  void aHotPoolReadsNoClockAndStillCountsEveryLoan() {
    open(c -> c);
    heat();
    long reads = time.reads();
    heat();
    assertThat(time.reads()).isEqualTo(reads);
    assertThat(pool.stats().borrowed()).isEqualTo(2200);
    assertThat(pool.stats().returned()).isEqualTo(2200);
  }

  @Test
  void theClockStopsTickingAndValidationResumesWhenAHotPoolGoesQuiet() {
    open(c -> c);
    heat();
    pass(1000);
    int fired = time.timersFired;
    pass(20_000);
    assertThat(time.timersFired).isEqualTo(fired);
    cycle();
    assertThat(script.calls).contains("validate 1");
  }

  @Test
  void tryBorrowNeverCreatesNorLendsWhatNeedsACheck() {
    open(c -> c.lifo(false));
    assertThat(pool.tryBorrow()).isNull();
    List<Lease<Integer>> leases = borrow(2);
    leases.get(0).close();
    pass(501);
    assertThat(pool.tryBorrow()).isNull();
    leases.get(1).close();
    assertThat(pool.tryBorrow().get()).isEqualTo(2);
    assertThat(script.count("validate")).isZero();
  }

  @Test
  void aNegativeMaxTotalIsNoLimit() {
    open(c -> c.maxTotal(-1));
    fill(300);
    pass(5000);
    assertThat(pool.stats().idle()).isEqualTo(300);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void retireAllReplacesIdleLentAndUnbornObjects(boolean hot) {
    open(c -> c);
    fill(2);
    if (hot) {
      heat();
    }
    Lease<Integer> lent = pool.borrow();
    script.on("create 3", HANG);
    change(c -> c.minIdle(2));
    change(c -> c.minIdle(0));
    pool.retireAll();
    script.release();
    time.settle();
    assertThat(script.destroyed).containsOnlyKeys(1, 3);
    lent.close();
    assertThat(script.destroyed).containsEntry(2, CloseReason.RETIRED);
    assertThat(cycle()).isEqualTo(4);
  }

  @Test
  void retireTakesOneObject() {
    open(c -> c);
    fill(3);
    Lease<Integer> lent = pool.borrow();
    pool.retire(1);
    pool.retire(3);
    assertThat(script.destroyed).containsOnlyKeys(1);
    lent.close();
    assertThat(script.destroyed).containsOnlyKeys(1, 3);
  }

  @Test
  void clearSparesLentObjects() {
    open(c -> c);
    fill(3);
    Lease<Integer> lent = pool.borrow();
    pool.clear();
    lent.close();
    assertThat(script.destroyed)
        .containsOnly(entry(1, CloseReason.CLEARED), entry(2, CloseReason.CLEARED));
    assertThat(cycle()).isEqualTo(3);
  }

  @Test
  void shrinksWhileLive() {
    open(c -> c.maxTotal(4));
    List<Lease<Integer>> leases = borrow(4);
    leases.get(0).close();
    change(c -> c.maxTotal(2));
    assertThat(script.destroyed).containsOnlyKeys(1);
    leases.forEach(Lease::close);
    assertThat(script.destroyed)
        .containsOnly(entry(1, CloseReason.SURPLUS), entry(2, CloseReason.SURPLUS));
    assertThatThrownBy(() -> change(c -> c.name("other"))).hasMessageContaining("name");
  }

  @Test
  void measuresWaitsAndHolds() {
    open(c -> c.maxTotal(1));
    Lease<Integer> first = pool.borrow();
    pass(100);
    var second = queue();
    pass(200);
    first.close();
    pass(100);
    second.join().close();
    PoolStats stats = pool.stats();
    assertThat(stats.longestWait()).isEqualTo(ofMillis(200));
    assertThat(stats.meanWait()).isEqualTo(ofMillis(100));
    assertThat(stats.longestHold()).isEqualTo(ofMillis(300));
    assertThat(stats.meanHold()).isEqualTo(ofMillis(200));
  }

  @Test
  void aHotPoolsHoldTimeIsRightInTotal() {
    open(c -> c);
    heat();
    Random random = new Random(1);
    for (int i = 0; i < 100_000; i++) {
      Lease<Integer> lease = pool.borrow();
      time.advance(Duration.ofNanos(10_000));
      lease.close();
      time.advance(Duration.ofNanos(random.nextInt(10_000)));
    }
    assertThat(pool.stats().longestHold())
        .as("the clock ticked")
        .isGreaterThanOrEqualTo(ofMillis(10));
    assertThat(pool.stats().holdTime().toMillis()).isCloseTo(1000, within(150L));
  }
}
