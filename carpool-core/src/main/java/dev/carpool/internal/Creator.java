package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import dev.carpool.internal.Calls.Fault;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes objects on the pool's threads: in parallel while that works, and as a few probes while it
 * fails. A newly arrived borrower gets a probe at once; the others are spaced by a back-off. If the
 * life cycle runs on callers, a borrower instead owns its attempt and runs it. Methods need the
 * stock's lock.
 */
final class Creator<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);
  private static final int MOST_AT_ONCE = 64;
  private static final int MOST_PROBES = 2;

  /** A waiter does not count on a creation that was begun for someone else longer ago than this. */
  private static final long SLOW = MILLISECONDS.toNanos(250);

  /** After a quick failure, waiters count on the return of a loan that is younger than this. */
  private static final long RECENT = SECONDS.toNanos(2);

  private static final int MOST_CAUSES = 16;
  private static final double LIFETIME_JITTER = 0.1;

  private final Stock<T> stock;
  private final List<Attempt> attempts = new ArrayList<>();
  private final BackOff backOff;
  private int owned;
  private boolean probeScheduled;
  private long latestSuccess;
  private long latestAttempt;
  private long latestFailure;
  private long generation;

  /** Whether the last failure left waiters to the present objects, so that none needs a probe. */
  private boolean servingWithoutCreation;

  /** Also read without the lock. */
  volatile @Nullable Throwable lastFailure;

  /** A new object failed activation, validation or passivation. */
  static final class UnfitException extends Exception {
    private static final long serialVersionUID = 1;

    UnfitException(Fault fault) {
      super("Unfit when new: " + fault.reason(), fault.cause());
    }
  }

  Creator(Stock<T> stock) {
    this.stock = stock;
    backOff = new BackOff(stock.shared.jitter);
  }

  static Reason reasonFor(@Nullable Throwable failure) {
    return failure instanceof UnfitException ? Reason.UNFIT : Reason.CREATE_FAILED;
  }

  int running() {
    return attempts.size();
  }

  /** Returns how many of the running creations are for whoever is first in line. */
  int unowned() {
    return attempts.size() - owned;
  }

  /** Returns how many of the running creations no caller asked for. */
  int inBackground() {
    return (int)
        attempts.stream().filter(attempt -> attempt.owner == null && !attempt.requested).count();
  }

  /** Starts what the waiters and minIdle call for, as far as room and back-off allow. */
  void startNeeded() {
    boolean wanted = !stock.waiters.isEmpty() || stock.minIdle() > 0;
    stock.hooks.setNeedsPlace(wanted && !stock.isClosed() && stock.room() > 0 && !startAllowed());
  }

  /** Returns false if a waiter's creation lacks nothing but a place under the limit across keys. */
  private boolean startAllowed() {
    while (isFirstWaiterToCreate()) {
      if (!stock.hooks.hasPlace()) {
        return false;
      }
      Waiter<T> waiter = stock.waiters.first();
      stock.letCreate(waiter, begin(false, waiter)::runHere);
    }
    if (stock.waiters.isEmpty() && stock.minIdle() == 0) {
      return true;
    }
    long now = stock.scheduler.nanoTime();
    boolean failFast = stock.config().failFast();
    if (backOff.isActive() && !failFast && isProbeOwed(now)) {
      if (!stock.hooks.hasPlace()) {
        return false;
      }
      start(false);
    }
    int forWaiters = stock.waiters.size() - stock.checker.promising() - promising(now);
    for (int needed = Math.max(forWaiters, shortOfMinIdle()); needed > 0 && canStart(); needed--) {
      boolean forWaiter = forWaiters-- > 0;
      boolean paced = backOff.isActive() && !(failFast && forWaiter);
      if (paced && !isProbeTurn(now)) {
        return true;
      }
      if (!stock.hooks.hasPlace()) {
        return !forWaiter;
      }
      if (paced) {
        backOff.takeTurn(now);
      }
      start(false);
    }
    return true;
  }

  private boolean isFirstWaiterToCreate() {
    boolean onCallers =
        stock.traits.runsOnCaller()
            || (stock.hooks.areCallsBrief() && !backOff.isActive() && unowned() == 0);
    if (!onCallers
        || stock.waiters.isEmpty()
        || stock.room() <= 0
        || !stock.hooks.mayCreateMore()) {
      return false;
    }
    Waiter<T> waiter = stock.waiters.first();
    return mayRunCalls(waiter) && (waiter.overdue || stock.checker.isWanted());
  }

  /** Tells whether a waiter has a thread, and no deadline that a call on it could overrun. */
  boolean mayRunCalls(Waiter<T> waiter) {
    return waiter.isParked() && (stock.traits.runsOnCaller() || waiter.limit != WaitLimit.DEADLINE);
  }

  /** Starts one creation of an idle object, whatever the back-off, if there is room. */
  List<CompletableFuture<?>> addOne() {
    boolean wanted =
        stock.room() > 0 && stock.idle.size() < stock.maxIdle() && stock.hooks.hasPlace();
    return wanted ? List.of(start(true).done) : List.of();
  }

  /** Starts what minIdle lacks, whatever the back-off, and returns the creations to wait for. */
  List<CompletableFuture<?>> fill() {
    while (shortOfMinIdle() > 0 && canStart() && stock.hooks.hasPlace()) {
      start(false);
    }
    if (stock.idle.size() >= stock.minIdle()) {
      return List.of();
    }
    return attempts.stream().<CompletableFuture<?>>map(attempt -> attempt.done).toList();
  }

  void retireRunning() {
    generation++;
    // A creation that retires the others is of the new generation, or none could ever succeed.
    attempts.stream()
        .filter(attempt -> attempt.job.isRunningHere())
        .forEach(attempt -> attempt.begunIn = generation);
  }

  void abortRunning() {
    for (Attempt attempt : attempts) {
      attempt.done.cancel(false);
      stock.afterUnlock(attempt.job::abort);
    }
  }

  /** Records the failure of a new object in its borrower's hands. */
  void noteFailure(Throwable failure) {
    noteFailure(failure, latestSuccess);
  }

  /** Records a failure, and delays the next creation. */
  private void noteFailure(Throwable failure, long attemptNumber) {
    long now = stock.scheduler.nanoTime();
    if (backOff.failed(now) && stock.shared.takeWarningTurn(now)) {
      stock.inBackground(() ->
          LOG.warn(
              "Could not create a new {} for {}: {}",
              stock.traits.objectName(),
              stock.explainer.subject(),
              failure.toString()));
    }
    lastFailure = failure;
    latestFailure = attemptNumber;
  }

  /** Returns the last failure, if its attempt began after the waiter arrived. */
  @Nullable Throwable failureSince(Waiter<T> waiter) {
    return latestFailure > waiter.arrival ? lastFailure : null;
  }

  /** Tells whether a borrower has arrived since the last attempt began, and may have one now. */
  private boolean isProbeOwed(long now) {
    return stock.waiters.size() > stock.checker.promising()
        && stock.waiters.last().arrival > latestAttempt
        && (!servingWithoutCreation || stock.entries.isEmpty())
        && canStart()
        && attempts.stream().filter(attempt -> now - attempt.startedAt < SLOW).count()
            < MOST_PROBES;
  }

  private boolean canStart() {
    return stock.room() > 0 && attempts.size() < MOST_AT_ONCE && stock.hooks.mayCreateMore();
  }

  private int shortOfMinIdle() {
    int minIdle = stock.minIdle();
    int coming = stock.checker.running() + unowned() - stock.waiters.size();
    return minIdle == 0 ? 0 : minIdle - stock.idle.size() - Math.max(0, coming);
  }

  private int promising(long now) {
    if (stock.waiters.isEmpty()) {
      return 0;
    }
    long firstArrival = stock.waiters.first().arrival;
    int count = 0;
    for (Attempt attempt : attempts) {
      if (attempt.owner == null
          && !attempt.isRetired()
          && (attempt.number > firstArrival || now - attempt.startedAt < SLOW)) {
        count++;
      }
    }
    return count;
  }

  private boolean isProbeTurn(long now) {
    if (attempts.stream().filter(attempt -> attempt.probe).count() >= MOST_PROBES) {
      return false;
    }
    long wait = backOff.timeToTurn(now);
    if (wait > 0 && !probeScheduled) {
      probeScheduled = true;
      stock.scheduler.schedule(wait, () -> stock.locked(this::probeAgain));
    }
    return wait == 0;
  }

  private void probeAgain() {
    probeScheduled = false;
    stock.dispatch();
  }

  private Attempt start(boolean requested) {
    Attempt attempt = begin(requested, null);
    stock.afterUnlock(requested && stock.traits.runsOnCaller() ? attempt::runHere : attempt::run);
    return attempt;
  }

  private Attempt begin(boolean requested, @Nullable Waiter<T> owner) {
    Attempt attempt = new Attempt(requested, owner);
    attempts.add(attempt);
    owned += owner == null ? 0 : 1;
    latestAttempt = attempt.number;
    stock.hooks.notePlaceTaken();
    return attempt;
  }

  /**
   * Refuses the waiters for whom this failure is final, and tells whether there were any. Later
   * arrivals get a new attempt.
   *
   * @param isolated whether the attempt before it succeeded
   */
  private boolean refuseWaiters(Attempt failed, Throwable failure, boolean isolated) {
    long now = stock.scheduler.nanoTime();
    boolean failFast = stock.config().failFast();
    boolean slow = now - failed.startedAt >= SLOW;
    List<Entry<T>> returnable =
        isRefusedConnection(failure)
            ? List.of()
            : stock.entries.stream()
                .filter(entry -> !entry.has(Entry.RETIRED | Entry.INDEFINITE))
                .toList();
    long since = slow ? failed.startedAt : now - RECENT;
    boolean moving =
        returnable.stream()
            .anyMatch(entry ->
                entry.stamp - since > 0
                    || entry.wasBlockedAfter(now)
                    || (entry.is(Entry.CHECKING) && stock.checker.mayYetPass()));
    servingWithoutCreation = moving;
    // Whoever set a deadline may spend it on waiting for any loan, unless the peer is silent.
    boolean worthADeadline = moving || (!slow && !returnable.isEmpty());
    int checks = stock.checker.mayYetPass() && !returnable.isEmpty() ? stock.checker.running() : 0;
    List<Waiter<T>> refused =
        stock.waiters.stream()
            // The first in line may yet be served by other creations, or by checks.
            .skip(failFast ? 0 : promising(now) + checks)
            .takeWhile(waiter -> waiter.arrival < failed.number)
            .filter(waiter ->
                failFast
                    || !waiter.patient
                    || waiter.overdue
                    || !(waiter.limit == WaitLimit.DEADLINE ? worthADeadline : moving))
            // One quick failure may be chance, and costs one borrower.
            .limit(failFast || (isolated && !slow) ? 1 : Long.MAX_VALUE)
            .toList();
    refused.forEach(waiter -> stock.refuse(waiter, reasonFor(failure), failure));
    return !refused.isEmpty();
  }

  /** Nothing listens, so the objects that are lent are no hope either. */
  private static boolean isRefusedConnection(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .limit(MOST_CAUSES)
        .anyMatch(ConnectException.class::isInstance);
  }

  private final class Attempt {
    final long number = stock.shared.nextInSequence();
    final long startedAt = stock.scheduler.nanoTime();
    long begunIn = generation;
    final boolean probe = backOff.isActive();
    final Job job = new Job();
    final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private final PoolConfig config = stock.config();

    /** Whether addObject asked for it, and so sees its failure. */
    private final boolean requested;

    /** The borrower that runs it, and gets its object or its failure. */
    final @Nullable Waiter<T> owner;

    Attempt(boolean requested, @Nullable Waiter<T> owner) {
      this.requested = requested;
      this.owner = owner;
    }

    boolean isRetired() {
      return begunIn != generation;
    }

    void run() {
      job.start(stock.scheduler, timeout(), this::create, this::timeOut);
    }

    void runHere() {
      if (stock.traits.runsOnCaller()) {
        create().run();
      } else {
        job.timed(stock.scheduler, timeout(), this::create, this::timeOut).run();
      }
    }

    private long timeout() {
      boolean timed = config.hasCreateTimeout() || !stock.traits.hasOwnTimeouts();
      return timed ? config.createTimeout().toNanos() : Waiter.NO_DEADLINE;
    }

    /** Tells whether it was still running. */
    private boolean end() {
      boolean running = attempts.remove(this);
      owned -= running && owner != null ? 1 : 0;
      return running;
    }

    private void timeOut() {
      String message =
          "Creating the "
              + stock.traits.objectName()
              + " took over "
              + config.createTimeout().toMillis()
              + " ms (createTimeout)";
      stock.locked(() -> fail(new TimeoutException(message)));
    }

    /** Runs without the lock. */
    private Runnable create() {
      long began = stock.scheduler.nanoTime();
      T object;
      try {
        object = stock.calls.create();
      } catch (Throwable failure) {
        if (failure instanceof InterruptedException && !stock.traits.runsOnCaller()) {
          Thread.currentThread().interrupt(); // The thread may be a borrower's.
        }
        return () -> stock.locked(() -> fail(failure));
      }
      Fault fault = prove(object);
      long took = stock.scheduler.nanoTime() - began;
      return () -> stock.locked(() -> admit(object, fault, took));
    }

    private @Nullable Fault prove(T object) {
      Fault fault = null;
      if (config.testOnCreate()) {
        fault =
            stock.calls.validate(
                object, config.lifecycleTimeout().toNanos(), CloseReason.FAILED_CREATE_TEST);
      }
      return fault == null && requested ? stock.calls.passivate(object) : fault;
    }

    private void admit(T object, @Nullable Fault fault, long took) {
      stock.hooks.noteCall(took);
      Entry<T> entry =
          new Entry<>(
              stock,
              object,
              stock.clock.peek(),
              1 - stock.shared.jitter.nextDouble(LIFETIME_JITTER));
      stock.entries.add(entry);
      stock.shared.ledger.created++;
      if (fault != null) {
        stock.destroyer.destroy(entry, fault.reason());
        fail(new UnfitException(fault));
        return;
      }
      boolean timely = end();
      latestSuccess = Math.max(latestSuccess, number);
      backOff.succeeded();
      lastFailure = null;
      servingWithoutCreation = false;
      if (stock.isClosed() || isRetired()) {
        stock.retire(entry, stock.isClosed() ? CloseReason.POOL_CLOSED : CloseReason.RETIRED);
      } else if (!stock.hooks.isAttached()) {
        stock.retire(entry, CloseReason.SURPLUS); // It timed out, and its key has left the pool.
      }
      stock.expiry.schedule(entry);
      if (owner == null || !timely) {
        stock.offer(entry, /* proven= */ true, /* fresh= */ true);
      } else {
        handTo(owner, entry);
      }
      if (stock.traits.runsOnCaller() && !stock.config().blockWhenExhausted()) {
        stock.refuseImpatient();
      }
      done.complete(true);
    }

    /** A borrower keeps what it made while the pool closed, like one who came a moment earlier. */
    private void handTo(Waiter<T> borrower, Entry<T> entry) {
      // The object of a creation that timed out may have joined the pool meanwhile.
      boolean surplus = !stock.traits.runsOnCaller() && stock.whyUnwanted(entry) != null;
      if ((isRetired() || surplus) && !stock.isClosed()) {
        stock.destroyer.destroyOnCaller(
            entry, isRetired() ? CloseReason.RETIRED : CloseReason.SURPLUS);
        stock.enqueue(borrower);
      } else {
        entry.move(entry.ticket(), Entry.CLAIMED);
        stock.serve(borrower, entry, /* fresh= */ true);
        stock.dispatch();
      }
    }

    /** Of the failure and the timeout, the first counts. */
    private void fail(Throwable failure) {
      if (!end()) {
        return;
      }
      if (owner != null) {
        boolean aborted = stock.isClosed() && !stock.traits.runsOnCaller();
        stock.refuse(owner, aborted ? Reason.CLOSED : reasonFor(failure), failure);
      }
      if (stock.isClosed()) {
        return;
      }
      stock.shared.ledger.createFailures++;
      // After a later success or a retirement, this failure is no reason to refuse anyone.
      boolean current = number > latestSuccess && !isRetired();
      boolean isolated = !backOff.isActive();
      if (number > latestSuccess) {
        noteFailure(failure, number);
      }
      boolean seen =
          requested
              || owner != null
              || ((current || config.failFast()) && refuseWaiters(this, failure, isolated));
      if (!seen) {
        stock.inBackground(() -> stock.calls.swallow(failure));
      }
      done.completeExceptionally(failure);
      stock.dispatch();
    }
  }
}
