package dev.carpool.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.CloseReason;
import dev.carpool.Lease;
import dev.carpool.PoolException.Reason;
import dev.carpool.internal.Script.Act;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A life cycle that runs on the threads that need it. */
class CallerThreadTest extends EngineFixture {
  @BeforeEach
  void runOnCallers() {
    script.onCaller = true;
    script.ownTimeouts = true;
  }

  private CompletableFuture<Lease<Integer>> borrowWithAHungCreation() {
    script.on("create 1", Act.HANG);
    CompletableFuture<Lease<Integer>> slow =
        CompletableFuture.supplyAsync(pool::borrow, Thread::startVirtualThread);
    until(() -> script.hanging() == 1);
    return slow;
  }

  @Test
  void everyCallRunsOnItsCaller() {
    open(config -> config.testOnCreate(true).evictionPolicy((idle, _) -> idle.object().equals(1)));
    Lease<Integer> lease = pool.borrow();
    pool.addObject();
    lease.close();
    pool.evict();
    pool.clear();
    pool.addObject();
    pool.close();
    assertThat(script.destroyed)
        .containsEntry(1, CloseReason.EVICTED)
        .containsEntry(2, CloseReason.CLEARED)
        .containsEntry(3, CloseReason.POOL_CLOSED);
    assertThat(script.threads).containsExactly(Thread.currentThread());
  }

  @Test
  void aBorrowerGetsItsOwnObjectHoweverLongThatTakes() {
    open(config -> config.maxWait(Duration.ofMillis(10)));
    CompletableFuture<Lease<Integer>> slow = borrowWithAHungCreation();
    assertThat(cycle()).isEqualTo(2);
    script.release();
    assertThat(slow.join().get()).isEqualTo(1);
  }

  @Test
  void nobodyCountsOnAnothersCreation() {
    open(config -> config.maxTotal(1).blockWhenExhausted(false));
    CompletableFuture<Lease<Integer>> slow = borrowWithAHungCreation();
    assertThat(failureOf(pool::borrow).reason()).isEqualTo(Reason.EXHAUSTED);
    script.release();
    slow.join().close();
  }

  private CompletableFuture<Lease<Integer>> queueBehindAHungCreation() {
    open(config ->
        config.maxTotal(1).blockWhenExhausted(false).maxWaitWhenExhausted(Duration.ofSeconds(1)));
    var _ = borrowWithAHungCreation();
    return block(pool::borrow);
  }

  @Test
  void withCommonsPoolsMaxWaitANonBlockingBorrowerGetsThePlaceOfAFailedCreation() {
    CompletableFuture<Lease<Integer>> next = queueBehindAHungCreation();
    pass(900);
    script.failOnce.set(true);
    script.release();
    assertThat(next.join().get()).isEqualTo(2);
  }

  @Test
  void thatBorrowerIsRefusedAsSoonAsTheCreationSucceeds() {
    CompletableFuture<Lease<Integer>> next = queueBehindAHungCreation();
    script.release();
    until(next::isDone);
    assertThat(failureOf(next).reason()).isEqualTo(Reason.EXHAUSTED);
  }

  @Test
  void nobodyCountsOnAnothersAddObject() {
    open(config -> config.maxTotal(1).blockWhenExhausted(false));
    script.on("create 1", Act.HANG);
    CompletableFuture<Void> adding =
        CompletableFuture.runAsync(pool::addObject, Thread::startVirtualThread);
    until(() -> script.hanging() == 1);
    assertThat(failureOf(pool::borrow).reason()).isEqualTo(Reason.EXHAUSTED);
    script.release();
    adding.join();
  }

  @Test
  void aSlowClearLeavesTheOtherObjectsToBorrowers() {
    open(config -> config.maxTotal(2).blockWhenExhausted(false));
    fill(2);
    script.on("destroy 1", Act.HANG);
    CompletableFuture<Void> clearing =
        CompletableFuture.runAsync(pool::clear, Thread::startVirtualThread);
    until(() -> script.hanging() == 1);
    assertThat(cycle()).isEqualTo(2);
    script.release();
    clearing.join();
    assertThat(script.destroyed).containsOnlyKeys(1, 2);
  }

  @Test
  void aFailedCreationPassesItsPlaceToTheNextInLine() {
    open(config -> config.maxTotal(1));
    Lease<Integer> held = pool.borrow();
    script.on("create 2", Act.THROW);
    List<CompletableFuture<Lease<Integer>>> line =
        List.of(block(pool::borrow), block(pool::borrow));
    held.invalidate();
    assertThat(line.getLast().join().get()).isEqualTo(3);
    until(line.getFirst()::isDone);
    assertThat(failureOf(line.getFirst())).hasRootCauseMessage("create 2 failed");
  }

  @Test
  void anObjectRetiredWhileItIsMadeIsReplaced() {
    open(config -> config);
    CompletableFuture<Lease<Integer>> slow = borrowWithAHungCreation();
    pool.retireAll();
    script.release();
    assertThat(slow.join().get()).isEqualTo(2);
    assertThat(script.destroyed).containsEntry(1, CloseReason.RETIRED);
  }

  @Test
  void anObjectMadeAsThePoolClosesIsLentOnce() {
    open(config -> config);
    CompletableFuture<Lease<Integer>> slow = borrowWithAHungCreation();
    pool.close();
    script.release();
    slow.join().close();
    assertThat(script.destroyed).containsEntry(1, CloseReason.POOL_CLOSED);
  }

  @Test
  void aSuspendedPoolServesItsWaitersOnceResumed() {
    open(config -> config.suspended(true));
    CompletableFuture<Lease<Integer>> waiting = block(pool::borrow);
    assertThat(script.calls).isEmpty();
    change(config -> config.suspended(false));
    assertThat(waiting.join().get()).isEqualTo(1);
  }
}
