package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.carpool.CloseReason;
import dev.carpool.PoolConfig;
import dev.carpool.internal.Calls.Fault;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Examines idle objects on the pool's threads. Methods need the pool's lock unless they say so. */
final class Checker<T> {
  /** However short maxWait is, a healthy object gets this long to prove it. */
  private static final long SHORTEST_BUDGET = MILLISECONDS.toNanos(250);

  /** Waiters stop counting on a check after this long. */
  private static final long SLOW = MILLISECONDS.toNanos(100);

  private final Stock<T> stock;
  private final Set<Check> running = new LinkedHashSet<>();

  /** The running checks that waiters count on, instead of trying other objects or new ones. */
  private final Set<Check> promising = new LinkedHashSet<>();

  /** After a failed check, waiters do not count on the others: all run at once, beside creation. */
  private boolean lastFailed;

  Checker(Stock<T> stock) {
    this.stock = stock;
  }

  int running() {
    return running.size();
  }

  /** Returns how many waiters can expect an object from a running check. */
  int promising() {
    return lastFailed ? 0 : promising.size();
  }

  boolean isWanted() {
    return stock.waiters.size() > promising();
  }

  /** Tells whether an idle entry must be validated before it is lent. */
  boolean isDue(Entry<T> entry, long now) {
    return entry.has(Entry.SUSPECT)
        || (stock.traits.tests()
            && Math.min(now - entry.stamp, now - entry.validatedAt)
                > stock.config().validateAfterIdle().toNanos());
  }

  /**
   * Returns how long a validation may take, whoever waits for it. Where maxWait covers creation,
   * half of it is kept for a replacement. Needs no lock.
   */
  long budget() {
    if (stock.traits.hasOwnTimeouts()) {
      return Waiter.NO_DEADLINE;
    }
    PoolConfig config = stock.config();
    long most = config.lifecycleTimeout().toNanos();
    return config.maxWaitCoversCreation() && !config.maxWait().isZero()
        ? Math.min(most, Math.max(SHORTEST_BUDGET, config.maxWaitNanos() / 2))
        : most;
  }

  /** Tells whether a check is running, and none has just failed. */
  boolean mayYetPass() {
    return !lastFailed && !running.isEmpty();
  }

  /** Gives up the running checks of a closing pool; destroying an object ends a blocked call. */
  void abortRunning() {
    if (stock.traits.runsOnCaller()) {
      return; // The closing thread would destroy an object that another is still testing.
    }
    for (Check check : running) {
      stock.afterUnlock(() -> {
        check.finish(new Fault(CloseReason.POOL_CLOSED, null));
        check.job.abort();
      });
    }
  }

  void suspectAll() {
    stock.entries.forEach(entry -> entry.flag(Entry.SUSPECT));
  }

  /** One dead object makes its siblings suspect, unless the user trusts idle objects for ever. */
  void noteFault(CloseReason reason) {
    boolean dead =
        switch (reason) {
          case FAILED_BORROW_TEST, FAILED_RETURN_TEST, FAILED_IDLE_TEST, HUNG -> true;
          default -> false;
        };
    if (dead && !stock.config().validateAfterIdle().equals(PoolConfig.FOREVER)) {
      lastFailed = true;
      stock.entries.stream()
          .filter(entry -> !entry.is(Entry.CHECKING))
          .forEach(entry -> entry.flag(Entry.SUSPECT));
    }
  }

  /** Dead objects that nobody asks for would otherwise count toward minIdle until an eviction. */
  private void checkIdleSuspects() {
    for (Entry<T> entry : List.copyOf(stock.entries)) {
      if (entry.has(Entry.SUSPECT) && entry.take(Entry.CHECKING)) {
        stock.idle.remove(entry);
        checkForWaiter(entry);
      }
    }
  }

  void checkForWaiter(Entry<T> entry) {
    lastFailed &= entry.has(Entry.SUSPECT); // A failure says nothing of objects made since.
    long budget = budget();
    var _ =
        start(
            entry,
            budget,
            /* validates= */ true,
            /* here= */ false,
            () -> test(entry, budget, CloseReason.FAILED_BORROW_TEST));
  }

  /** Validates an idle object between an activation and a passivation. Runs without the lock. */
  @Nullable Fault test(Entry<T> entry, long budget, CloseReason ifInvalid) {
    Fault fault = stock.calls.activate(entry.object);
    if (fault == null) {
      fault = stock.calls.validate(entry.object, budget, ifInvalid);
    }
    if (fault == null) {
      fault = stock.calls.passivate(entry.object);
    }
    if (fault != null) {
      stock.calls.swallow(fault.cause());
    }
    return fault;
  }

  /**
   * Runs an examination of a CHECKING entry; passing one that {@code validates} makes it trusted.
   * The future completes when the entry is back in service or destroyed. One that runs {@code
   * here}, on the calling thread, has no timeout.
   */
  CompletableFuture<?> start(
      Entry<T> entry,
      long budget,
      boolean validates,
      boolean here,
      Supplier<@Nullable Fault> examination) {
    if (validates) {
      entry.unflag(Entry.SUSPECT);
    }
    Check check = new Check(entry, validates);
    running.add(check);
    promising.add(check);
    check.slow = stock.scheduler.schedule(SLOW, check::stopCountingOn);
    if (here) {
      stock.afterUnlock(() -> check.finish(examination.get()));
      return check.done;
    }
    // The margin lets a validation that keeps to its budget give its own answer.
    long timeout = budget + budget / 4;
    stock.afterUnlock(() ->
        check.job.start(
            stock.scheduler,
            timeout,
            () -> {
              Fault fault = examination.get();
              return () -> check.finish(fault);
            },
            () -> check.finish(new Fault(CloseReason.HUNG, null))));
    return check.done;
  }

  private final class Check {
    final Job job = new Job();
    Scheduler.Timer slow = Scheduler.Timer.NONE;
    final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private final Entry<T> entry;
    private final boolean validates;

    Check(Entry<T> entry, boolean validates) {
      this.entry = entry;
      this.validates = validates;
    }

    /** Takes the lock. Of the answer and the timeout, the first counts. */
    void finish(@Nullable Fault fault) {
      stock.locked(() -> {
        if (running.remove(this)) {
          promising.remove(this);
          slow.cancel();
          if (fault == null) {
            pass();
          } else {
            fail(fault.reason());
          }
        }
      });
    }

    /** Takes the lock. */
    void stopCountingOn() {
      stock.locked(() -> {
        promising.remove(this);
        stock.dispatch();
      });
    }

    private void pass() {
      if (validates) {
        lastFailed = false;
        entry.validatedAt = stock.clock.peek();
      }
      stock.offer(entry, validates, /* fresh= */ false);
      done.complete(true);
    }

    private void fail(CloseReason reason) {
      var _ = stock.destroyer.destroyAndTell(entry, reason).thenRun(() -> done.complete(false));
      noteFault(reason);
      stock.dispatch();
      if (lastFailed && stock.minIdle() > 0 && !stock.isClosed() && !stock.traits.runsOnCaller()) {
        checkIdleSuspects();
      }
    }
  }
}
