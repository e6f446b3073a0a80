package dev.carpool.internal;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.carpool.CloseReason;
import dev.carpool.Holder;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class LeakTest extends EngineFixture {
  private final List<Holder> leaks = new CopyOnWriteArrayList<>();

  @Test
  void aLeakIsReportedOnceWithAgeAndBorrowerAndKept() {
    open(c -> c.leakListener(leaks::add).timeBetweenEvictionRuns(PoolConfig.FOREVER));
    heat();
    Lease<Integer> lease = pool.borrow();
    pass(299_000);
    assertThat(leaks).isEmpty();
    pass(600_000);
    assertThat(leaks)
        .singleElement()
        .satisfies(leak -> {
          assertThat(leak.age()).isEqualTo(ofMinutes(5));
          assertThat(leak.borrower()).startsWith(Thread.currentThread().getName());
          assertThat(leak.trace()).isNull();
        });
    lease.close();
    borrow(1);
    pass(330_000);
    assertThat(pool.stats().leaks()).isEqualTo(2);
    assertThat(script.destroyed).isEmpty();
  }

  @Test
  void tracesShowTheBorrowingCode() {
    open(c -> c.leakListener(leaks::add).traceBorrows(true).abandonedTimeout(ofSeconds(1)));
    heat();
    borrow(1);
    var _ = queue();
    pass(1500);
    assertThat(leaks)
        .hasSize(2)
        .allSatisfy(
            leak -> assertThat(leak.trace()).hasStackTraceContaining("tracesShowTheBorrowingCode"));
  }

  @Test
  void aLoanInUseOrHeldIndefinitelyIsNoLeak() {
    open(c -> c.abandonedTimeout(ofSeconds(10)).removeAbandonedOnMaintenance(true));
    Lease<Integer> touched = pool.borrow();
    Lease<Integer> subscriber = pool.borrow();
    subscriber.holdIndefinitely();
    for (int i = 0; i < 10; i++) {
      pass(9000);
      touched.touch();
    }
    assertThat(pool.stats().leaks()).isZero();
    subscriber.close();
    assertThat(pool.borrow().get()).isEqualTo(2);
    pass(30_000);
    assertThat(script.destroyed)
        .containsOnly(entry(1, CloseReason.ABANDONED), entry(2, CloseReason.ABANDONED));
  }

  @Test
  void aBorrowFromANearlyExhaustedPoolRemovesLeaks() {
    open(c -> c.maxTotal(5).abandonedTimeout(ofSeconds(10)).removeAbandonedOnBorrow(true));
    Lease<Integer> leaked = pool.borrow();
    pass(60_000);
    borrow(2);
    assertThat(script.destroyed).isEmpty();
    borrow(1);
    time.settle();
    assertThat(script.destroyed).containsOnly(entry(1, CloseReason.ABANDONED));
    assertThatThrownBy(leaked::get).isInstanceOf(IllegalStateException.class);
    leaked.close();
    assertThat(pool.stats().idle()).isZero();
  }

  @Test
  void aWaiterGetsThePlaceOfALoanThatBecomesALeak() {
    open(c -> c.maxTotal(1).abandonedTimeout(ofSeconds(1)).removeAbandonedOnBorrow(true));
    borrow(1);
    var waiter = queue();
    pass(1250);
    assertThat(objectOf(waiter)).isEqualTo(2);
  }
}
