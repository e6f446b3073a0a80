package dev.carpool.internal;

import static dev.carpool.internal.Script.Act.HANG;
import static dev.carpool.internal.Script.Act.SAY_INVALID;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.carpool.CloseReason;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ValidationTest extends EngineFixture {
  @Test
  void aBusyPoolValidatesNothing() {
    open(c -> c);
    for (int i = 0; i < 200; i++) {
      cycle();
      pass(500);
    }
    assertThat(script.count("validate")).isZero();
  }

  @Test
  void anIdleObjectIsValidatedWithinHalfOfTheDeadline() {
    open(c -> c.maxWait(ofSeconds(3)));
    fill(2);
    pass(501);
    assertThat(pool.borrow().get()).isEqualTo(2);
    assertThat(script.calls)
        .containsExactly("activate 2", "validate 2", "passivate 2", "activate 2");
    assertThat(script.validationTimeouts).containsExactly(ofMillis(1500));
  }

  @Test
  void aZeroIdleTimeValidatesEachLoanOnce() {
    open(c -> c.validateAfterIdle(Duration.ZERO));
    fill(1);
    pass(1);
    cycle();
    assertThat(script.count("validate")).isEqualTo(1);
  }

  @Test
  void afterARestartTheBorrowerGetsAFreshObject() {
    open(c -> c);
    fill(8);
    pass(1000);
    script.on("validate", SAY_INVALID);
    assertThat(objectOf(queue())).isEqualTo(9);
    assertThat(script.destroyed.values()).hasSize(8).containsOnly(CloseReason.FAILED_BORROW_TEST);
  }

  @Test
  void whenEveryValidationHangsTheBorrowerIsStillServedInTime() {
    open(c -> c.maxWait(ofSeconds(2)));
    fill(8);
    pass(1000);
    script.on("validate", HANG);
    var waiter = queue();
    pass(1250);
    assertThat(objectOf(waiter)).isEqualTo(9);
  }

  @Test
  void oneFailureMakesItsSiblingsSuspect() {
    open(c -> c.testOnReturn(true));
    fill(2);
    script.on("validate 2", SAY_INVALID);
    cycle();
    assertThat(script.destroyed).containsOnly(entry(2, CloseReason.FAILED_RETURN_TEST));
    assertThat(pool.tryBorrow()).isNull();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void suspectAllCoversLentObjects(boolean hot) {
    open(c -> c);
    if (hot) {
      heat();
    }
    Lease<Integer> lent = pool.borrow();
    pool.suspectAll();
    lent.close();
    assertThat(pool.tryBorrow()).isNull();
    cycle();
    cycle();
    assertThat(script.count("validate")).isEqualTo(1);
  }

  @Test
  void anObjectRetiredDuringItsCheckIsNotLent() {
    open(c -> c.maxTotal(1));
    fill(1);
    pool.suspectAll();
    script.on("validate", HANG);
    var waiter = queue();
    pool.retireAll();
    script.release();
    assertThat(objectOf(waiter)).isEqualTo(2);
  }

  @Test
  void testOnBorrowMovesOnToTheNextObject() {
    open(c -> c.testOnBorrow(true).validateAfterIdle(PoolConfig.FOREVER));
    fill(2);
    script.on("validate 2", SAY_INVALID);
    assertThat(pool.borrow().get()).isEqualTo(1);
    assertThat(script.calls)
        .containsExactly("activate 2", "validate 2", "destroy 2", "activate 1", "validate 1");
    assertThat(script.threads).containsExactly(Thread.currentThread());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anUnfitNewObjectFailsItsBorrower(boolean onCreate) {
    open(c -> c.testOnCreate(onCreate).testOnBorrow(!onCreate));
    script.on("validate", SAY_INVALID);
    assertThat(failureOf(pool::borrow).reason()).isEqualTo(Reason.UNFIT);
    time.settle();
    assertThat(script.destroyed)
        .containsOnly(
            entry(1, onCreate ? CloseReason.FAILED_CREATE_TEST : CloseReason.FAILED_BORROW_TEST));
  }

  @Test
  void anEvictionRunThatDoesNotValidateVouchesForNothing() {
    CompletableFuture<CompletableFuture<Lease<Integer>>> waiter = new CompletableFuture<>();
    open(c ->
        c.testWhileIdle(false)
            .evictionPolicy((candidate, config) -> !waiter.complete(pool.borrowAsync())));
    fill(1);
    pass(30_000);
    assertThat(objectOf(waiter.join())).isEqualTo(1);
    assertThat(script.calls).contains("validate 1");
  }

  @Test
  void aSlowTestOnBorrowCountsAgainstTheDeadline() {
    open(c -> c.testOnBorrow(true).maxTotal(1).maxWait(ofSeconds(2)));
    fill(1);
    script.on("validate 1", HANG);
    CompletableFuture<Lease<Integer>> borrower =
        CompletableFuture.supplyAsync(pool::borrow, time::execute);
    pass(6000);
    script.release();
    assertThat(failureOf(borrower).reason()).isEqualTo(Reason.TIMEOUT);
  }

  @Test
  void anInterruptedTryBorrowSpoilsAtMostOneObject() {
    open(c -> c);
    fill(3);
    script.on("activate", Script.Act.THROW);
    Thread.currentThread().interrupt();
    assertThat(pool.tryBorrow()).isNull();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(script.destroyed).hasSize(1);
  }
}
