package dev.carpool.internal;

import static dev.carpool.internal.Script.Act.SAY_INVALID;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.carpool.CloseReason;
import dev.carpool.EvictionPolicy;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EvictionTest extends EngineFixture {
  @Test
  void byDefaultTestsEveryThirtySecondsAndEvictsAfterSixty() {
    open(c -> c);
    fill(2);
    pass(29_999);
    assertThat(script.calls).isEmpty();
    pass(1);
    assertThat(script.calls)
        .containsExactly(
            "activate 1", "validate 1", "passivate 1", "activate 2", "validate 2", "passivate 2");
    pass(30_000);
    assertThat(script.destroyed).isEmpty();
    pass(30_000);
    assertThat(script.destroyed)
        .containsOnly(entry(1, CloseReason.EVICTED), entry(2, CloseReason.EVICTED));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void evictsTheLongestIdleButNeverBelowMinIdle(boolean soft) {
    open(c ->
        soft
            ? c.minEvictableIdle(PoolConfig.FOREVER).softMinEvictableIdle(ofSeconds(5))
            : c.minEvictableIdle(ofSeconds(5)));
    fill(4);
    change(c -> c.minIdle(2));
    pass(120_000);
    assertThat(script.destroyed).containsOnlyKeys(1, 2);
    assertThat(script.count("create")).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {2, -3})
  void runsTakeTurnsOverTheIdleObjects(int testsPerRun) {
    open(c -> c.numTestsPerEvictionRun(testsPerRun));
    fill(5);
    for (int run = 0; run < 3; run++) {
      pool.evict();
    }
    assertThat(script.calls)
        .filteredOn(call -> call.startsWith("validate"))
        .containsExactly(
            "validate 1", "validate 2", "validate 3", "validate 4", "validate 5", "validate 1");
  }

  @Test
  void everyIdleObjectIsTestedEquallyOften() {
    open(c -> c.numTestsPerEvictionRun(2));
    fill(3);
    for (int run = 0; run < 30; run++) {
      pool.evict();
    }
    assertThat(List.of("validate 1", "validate 2", "validate 3"))
        .extracting(script::count)
        .containsExactly(20L, 20L, 20L);
  }

  @Test
  void aStreamOfNewObjectsDoesNotKeepAnOldOneFromItsTest() {
    open(c -> c.maxTotal(-1).numTestsPerEvictionRun(1));
    fill(1);
    for (int run = 0; run < 4; run++) {
      pool.evict();
      pool.addObject();
    }
    assertThat(script.count("validate 1")).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRunKeepsTheLendingOrder(boolean lifo) {
    open(c -> c.lifo(lifo).numTestsPerEvictionRun(2));
    fill(3);
    pool.evict();
    assertThat(borrow(3))
        .extracting(Lease::get)
        .isEqualTo(lifo ? List.of(3, 2, 1) : List.of(1, 2, 3));
  }

  @Test
  void testWhileIdleReplacesAnInvalidObject() {
    open(c -> c.minIdle(1));
    script.on("validate 1", SAY_INVALID);
    pass(30_000);
    assertThat(script.destroyed).containsOnly(entry(1, CloseReason.FAILED_IDLE_TEST));
    assertThat(pool.stats().idle()).isEqualTo(1);
  }

  @Test
  void runsCanBeTurnedOffAndOn() {
    open(c -> c.timeBetweenEvictionRuns(PoolConfig.FOREVER).testWhileIdle(false));
    fill(1);
    pass(600_000);
    assertThat(script.calls).isEmpty();
    change(c -> c.timeBetweenEvictionRuns(ofSeconds(1)));
    pass(1000);
    assertThat(script.calls).containsExactly("destroy 1");
  }

  @Test
  void aCustomPolicyDecidesAndMayThrow() {
    List<EvictionPolicy.Candidate> seen = new CopyOnWriteArrayList<>();
    open(c ->
        c.evictionPolicy((candidate, config) -> {
          seen.add(candidate);
          if (candidate.object().equals(1)) {
            throw new IllegalStateException("policy");
          }
          return candidate.object().equals(2);
        }));
    var leases = borrow(3);
    pass(100);
    leases.forEach(Lease::close);
    pass(50);
    pool.evict();
    assertThat(script.destroyed).containsOnlyKeys(2);
    assertThat(seen)
        .last()
        .isEqualTo(new EvictionPolicy.Candidate(3, ofMillis(50), ofMillis(150), 2));
    assertThat(swallowed).extracting(Throwable::getMessage).containsExactly("policy");
  }

  @Test
  void aSurplusOverMaxIdleGoesOnceUnused() {
    open(c -> c.maxIdle(1));
    for (int wave = 0; wave < 5; wave++) {
      borrow(4).forEach(Lease::close);
      pass(400);
    }
    assertThat(script.destroyed).isEmpty();
    pass(1000);
    assertThat(script.destroyed.values()).hasSize(3).containsOnly(CloseReason.SURPLUS);
  }

  @Test
  void lifetimesEndAtSpreadTimesAndNeverDuringALoan() {
    open(c -> c.maxTotal(100).maxLifetime(ofSeconds(10)));
    fill(100);
    Lease<Integer> held = pool.borrow();
    pass(8999);
    assertThat(script.destroyed).isEmpty();
    pass(501);
    assertThat(script.destroyed).hasSizeBetween(10, 90);
    pass(500);
    assertThat(script.destroyed).hasSize(99);
    held.close();
    assertThat(script.destroyed.values()).hasSize(100).containsOnly(CloseReason.EXPIRED);
  }

  @Test
  void aNewLifetimeAppliesToPresentObjects() {
    open(c -> c);
    fill(1);
    pass(5000);
    change(c -> c.maxLifetime(ofSeconds(1)));
    pass(1);
    assertThat(script.destroyed).containsOnlyKeys(1);
  }

  @Test
  void anOldObjectIsKeptOnRequestUntilAnotherCanBeMade() {
    script.keeps = true;
    open(c -> c.maxLifetime(ofSeconds(10)).minEvictableIdle(ofSeconds(1000)));
    fill(2);
    script.createFailure = new IOException("refused");
    pass(20_000);
    assertThat(script.destroyed).isEmpty();
    script.createFailure = null;
    pass(30_000);
    assertThat(script.destroyed)
        .containsEntry(1, CloseReason.EXPIRED)
        .containsEntry(2, CloseReason.EXPIRED);
    assertThat(pool.stats().created()).isEqualTo(2);
  }

  @Test
  void theLastIdleObjectIsKeptOnRequestUntilAnotherCanBeMade() {
    script.keeps = true;
    open(c -> c.timeBetweenEvictionRuns(ofSeconds(1)).minEvictableIdle(ofSeconds(2)));
    fill(3);
    script.createFailure = new IOException("refused");
    pass(10_000);
    assertThat(pool.stats().idle()).isOne();
    script.createFailure = null;
    pass(2000);
    assertThat(pool.stats().idle()).isZero();
  }

  @Test
  void theLastIdleObjectIsLentWhileItsTrialHangs() {
    script.keeps = true;
    script.ownTimeouts = true;
    open(c -> c.timeBetweenEvictionRuns(ofSeconds(1)).minEvictableIdle(ofSeconds(2)));
    fill(1);
    script.on("create", Script.Act.HANG);
    pass(4000);
    assertThat(script.hanging()).isOne();
    assertThat(pool.stats().idle()).isOne();
    var borrow = pool.borrowAsync();
    time.settle();
    assertThat(borrow).isCompleted();
    borrow.join().close();
    script.release();
    time.settle();
    assertThat(script.destroyed).containsOnlyKeys(2);
  }
}
