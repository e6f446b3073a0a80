package dev.carpool.internal;

import static dev.carpool.internal.Script.Act.SAY_INVALID;
import static dev.carpool.internal.Script.Act.THROW;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.carpool.CloseReason;
import dev.carpool.Holder;
import dev.carpool.KeyCounts;
import dev.carpool.Lease;
import dev.carpool.PoolException.Reason;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The plain pool's behaviour by key, and when a key leaves the pool. */
class KeyedLifeTest extends KeyedFixture {
  @Test
  void eachKeyHasItsOwnObjectsLimitAndCounts() {
    open(c -> c.maxTotal(2));
    borrow("a", 2);
    var waiter = queue("a");
    use("b", "b");
    assertThat(waiter).isNotDone();
    assertThat(script("b").calls)
        .containsExactly("create 1", "activate 1", "passivate 1", "activate 1", "passivate 1");
    assertThat(pool.counts("unknown")).isEqualTo(KeyCounts.NONE);
    assertThat(pool.tryBorrow("unknown")).isNull();
    assertThat(pool.countsByKey())
        .containsExactly(entry("a", new KeyCounts(2, 0, 1)), entry("b", new KeyCounts(0, 1, 0)));
    assertThat(pool.stats().borrowed()).isEqualTo(4);
    assertThat(pool.holders()).hasSize(2);
  }

  @Test
  void aDeadObjectMakesOnlyItsOwnKeySuspect() {
    open(c -> c.testOnReturn(true));
    use("b");
    script("a").on("validate", SAY_INVALID);
    use("a");
    assertThat(pool.tryBorrow("b")).isNotNull();
  }

  @Test
  void aBorrowerWhoseKeysOnlyObjectFailsGetsANewOne() {
    open(c -> c);
    use("a");
    script("a").on("activate 1", THROW);
    assertThat(pool.borrow("a").get()).isEqualTo(2);
    assertThat(pool.counts("a").active()).isEqualTo(1);
  }

  @Test
  void evictionRotatesEvenlyOverAllKeys() {
    open(c -> c.numTestsPerEvictionRun(2));
    borrow("a", 2).forEach(Lease::close);
    use("b");
    for (int run = 0; run < 30; run++) {
      pool.evict();
    }
    assertThat(
            List.of(
                script("a").count("validate 1"),
                script("a").count("validate 2"),
                script("b").count("validate")))
        .containsOnly(20L);
  }

  @Test
  void aKeyLeavesWithItsLastObject() {
    open(c -> c.maxLifetime(ofSeconds(10)));
    use("expired", "cleared", "retired", "one");
    pool.borrow("invalidated").invalidate();
    pool.clear("cleared");
    pool.retireAll("retired");
    pool.retire("one", 1);
    time.settle();
    assertThat(pool.countsByKey()).containsOnlyKeys("expired");
    pass(10_000);
    assertThat(pool.countsByKey()).isEmpty();
  }

  @Test
  void minIdleHoldsForAKeyInUseOrPrepared() {
    open(c -> c.minIdle(2));
    pool.prepare("prepared");
    Lease<Integer> held = pool.borrow("used");
    time.settle();
    assertThat(pool.counts("used")).isEqualTo(new KeyCounts(1, 2, 0));
    held.close();
    pass(120_000);
    assertThat(pool.countsByKey()).containsExactly(entry("prepared", new KeyCounts(0, 2, 0)));
    pool.retireAll();
    time.settle();
    assertThat(pool.counts("prepared").idle()).isEqualTo(2);
    pool.clear("prepared");
    time.settle();
    assertThat(pool.countsByKey()).isEmpty();
  }

  @Test
  void aKeyThatCannotBeFilledIsNotTriedForEver() {
    open(c -> c.minIdle(1));
    script("down").on("create", THROW);
    assertThatThrownBy(() -> pool.prepare("down")).hasRootCauseMessage("create 1 failed");
    failureOf(queue("down"));
    pass(5000);
    assertThat(pool.countsByKey()).isEmpty();
    assertThat(script("down").count("create")).isEqualTo(2);
  }

  @Test
  void aSurplusOverMaxIdleGoesByKey() {
    open(c -> c.maxIdle(1));
    borrow("a", 3).forEach(Lease::close);
    use("b");
    pass(1250);
    assertThat(pool.countsByKey().values())
        .containsExactly(new KeyCounts(0, 1, 0), new KeyCounts(0, 1, 0));
  }

  @Test
  void aLeakIsReportedOnceAndItsPlaceGoesToAnotherKey() {
    List<Holder> leaks = new CopyOnWriteArrayList<>();
    open(c ->
        c.maxTotalAcrossKeys(1)
            .abandonedTimeout(ofSeconds(5))
            .removeAbandonedOnBorrow(true)
            .leakListener(leaks::add));
    borrow("a", 1);
    var waiter = queue("b");
    pass(5250);
    leaseOf(waiter);
    assertThat(leaks).hasSize(1);
    assertThat(script("a").destroyed).containsOnly(entry(1, CloseReason.ABANDONED));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anErrorNamesTheKeyOnlyIfTheLifecycleDoes(boolean named) {
    namesKeys = named;
    open(c -> c);
    script("ada:s3cret").on("create", THROW);
    assertThat(failureOf(queue("ada:s3cret")).getMessage().contains("s3cret")).isEqualTo(named);
  }

  @Test
  void closeFailsEveryKeysWaitersAndDestroysLentObjectsOnReturn() {
    open(c -> c.maxTotal(1).maxTotalAcrossKeys(1));
    Lease<Integer> held = pool.borrow("a");
    var waiters = List.of(queue("a"), queue("b"));
    pool.close();
    waiters.forEach(waiter -> assertThat(failureOf(waiter).reason()).isEqualTo(Reason.CLOSED));
    assertThat(failureOf(queue("c")).reason()).isEqualTo(Reason.CLOSED);
    held.close();
    assertThat(script("a").destroyed).containsOnly(entry(1, CloseReason.POOL_CLOSED));
    assertThat(pool.countsByKey()).isEmpty();
  }
}
