package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.carpool.CloseReason;
import dev.carpool.Lifecycle;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The objects and waiters of a plain pool or of one key, and the rule that matches them.
 *
 * <p>Every change that could help a waiter ends in {@link #dispatch}. Methods need the {@linkplain
 * SharedState pool's lock} unless they say otherwise.
 */
final class Stock<T> {
  /** A loan shorter than this costs less than waking a thread does. */
  private static final long BRIEF_LOAN = MICROSECONDS.toNanos(20);

  /** After a loan this long the first waiter has its turn, however long the line. */
  private static final long LONG_LOAN = MILLISECONDS.toNanos(50);

  /** How often a waiter may lose an object to a running thread. */
  private static final int MOST_LOSSES = 3;

  final SharedState<T> shared;
  final Scheduler scheduler;
  final Clock clock;
  final Calls.Traits traits;
  final Calls<T> calls;
  final Hints<T> hints;
  final KeyHooks<T> hooks;
  final Explainer explainer;
  final Lender<T> lender;

  // Guarded by the lock, as are the fields of these parts.
  final Set<Entry<T>> entries = new LinkedHashSet<>();
  final IdleList<T> idle = new IdleList<>();
  final NavigableSet<Waiter<T>> waiters =
      new TreeSet<>((a, b) -> Long.compare(a.arrival, b.arrival));

  /** Those whose future is open, in line or not. */
  final Set<AsyncBorrow<T>> asyncBorrows = new LinkedHashSet<>();

  final Creator<T> creator;
  final Expiry<T> expiry;
  final Checker<T> checker;
  final Destroyer<T> destroyer;
  final Patrol<T> patrol;
  final StallDetector<T> stalls;

  /** Only a plain pool has one. */
  @Nullable Advisor advisor;

  /** Needs no lock. */
  Stock(
      SharedState<T> shared,
      Lifecycle<T> lifecycle,
      Calls.Traits traits,
      KeyHooks<T> hooks,
      int hintSlots) {
    this.shared = shared;
    this.traits = traits;
    this.hooks = hooks;
    scheduler = shared.scheduler;
    clock = shared.clock;
    calls = new Calls<>(shared.name, lifecycle, traits, shared.config);
    hints = new Hints<>(hintSlots);
    creator = new Creator<>(this);
    expiry = new Expiry<>(this);
    checker = new Checker<>(this);
    destroyer = new Destroyer<>(this);
    patrol = new Patrol<>(this);
    stalls = new StallDetector<>(this);
    explainer = new Explainer(this);
    lender = new Lender<>(this);
  }

  /** Needs no lock. */
  PoolConfig config() {
    return shared.config;
  }

  /** Needs no lock. */
  boolean isClosed() {
    return shared.closed;
  }

  /** Takes the lock for an action. */
  void locked(Runnable action) {
    shared.lock();
    try {
      action.run();
    } finally {
      unlock();
    }
  }

  /** Takes the lock for an action with a result. */
  <R extends @Nullable Object> R computeLocked(Supplier<R> action) {
    shared.lock();
    try {
      return action.get();
    } finally {
      unlock();
    }
  }

  /** Takes the lock for an action that may fill an empty stock; see {@link KeyHooks#attach}. */
  <R> R computeAttached(Function<Stock<T>, R> action) {
    Stock<T> current = this;
    shared.lock();
    try {
      current = hooks.attach(this);
      return action.apply(current);
    } finally {
      current.unlock();
    }
  }

  private void unlock() {
    try {
      hooks.afterChange();
    } finally {
      shared.unlock();
    }
  }

  void afterUnlock(Runnable action) {
    shared.afterUnlock(action);
  }

  void inBackground(Runnable task) {
    shared.inBackground(task);
  }

  /** Tells whether it has no object, and nobody is waiting for one. */
  boolean isUnused() {
    return entries.isEmpty()
        && creator.running() == 0
        && destroyer.running() == 0
        && waiters.isEmpty()
        && asyncBorrows.isEmpty();
  }

  int minIdle() {
    int minIdle = config().minIdle();
    return minIdle > 0 && hooks.keepsMinIdle() ? minIdle : 0;
  }

  int maxTotal() {
    if (config().suspended()) {
      return 0;
    }
    return config().maxTotal() < 0 ? Integer.MAX_VALUE : config().maxTotal();
  }

  int maxIdle() {
    return config().maxIdle() < 0 ? Integer.MAX_VALUE : config().maxIdle();
  }

  /** Returns how many more objects may be made. One being made or destroyed takes up a place. */
  int room() {
    return maxTotal() - entries.size() - creator.running() - destroyer.running();
  }

  /** Returns how many waiters can be served with no return: by a check, or by a creation. */
  int obtainable() {
    // Calls on other callers' threads have no timeout, so nobody counts on them.
    boolean onCallers = traits.runsOnCaller();
    int underWay =
        onCallers
            ? creator.inBackground() + checker.promising()
            : creator.unowned() + checker.running();
    int toBeMade = onCallers ? Math.max(0, room()) : room() + destroyer.running();
    return underWay + Math.min(toBeMade, hooks.obtainablePlaces());
  }

  /** Takes the lock and claims the entry of this object, if it is idle. */
  @Nullable Entry<T> claimObject(T object) {
    return computeLocked(() -> {
      Entry<T> entry = entryOf(object);
      if (entry == null || !entry.take(Entry.CLAIMED)) {
        return null;
      }
      noteClaim(entry, clock.now());
      return entry;
    });
  }

  @SuppressWarnings("ReferenceEquality") // Pooled objects may be equal to each other.
  private @Nullable Entry<T> entryOf(T object) {
    return entries.stream().filter(entry -> entry.object == object).findAny().orElse(null);
  }

  private void noteClaim(Entry<T> entry, long now) {
    idle.remove(entry);
    entry.stamp = now;
    noteBorrow();
    if (idle.size() < minIdle()) {
      creator.startNeeded();
    }
  }

  private void noteBorrow() {
    if (advisor != null) {
      advisor.noteBorrow();
    }
  }

  /** Accounts for the end of a loan. */
  void loanEnded(Entry<T> entry, long now) {
    shared.ledger.loanEnded(now - entry.stamp);
    stalls.noteMovement(now);
  }

  /**
   * Takes the lock and claims an idle entry that needs no check. With {@code anyFit} it looks past
   * entries that do need one, which would otherwise have their turn first.
   */
  @Nullable Entry<T> claim(boolean anyFit) {
    shared.lock();
    try {
      long now = clock.now();
      Entry<T> entry = config().fairness() && !waiters.isEmpty() ? null : idle.first();
      while (entry != null) {
        if (checker.isDue(entry, now)) {
          entry = anyFit ? idle.after(entry) : null;
        } else if (entry.take(Entry.CLAIMED)) {
          noteClaim(entry, now);
          return entry;
        } else {
          entry = idle.first();
        }
      }
      return null;
    } finally {
      unlock();
    }
  }

  /** Takes the lock and ends a loan that the express lane could not. */
  void giveBack(Entry<T> entry, long ticket) {
    shared.lock();
    try {
      if (!entry.move(ticket, Entry.CHECKING)) {
        return;
      }
      long now = clock.now();
      boolean brief = entry.unusedFor(now) < BRIEF_LOAN;
      boolean lengthy = now - entry.stamp >= LONG_LOAN;
      loanEnded(entry, now);
      CloseReason unwanted = whyUnwanted(entry);
      if (unwanted != null) {
        destroyer.destroyOnCaller(entry, unwanted);
        return;
      }
      if (!waiters.isEmpty() && hooks.yieldPlace(entry, now)) {
        return;
      }
      if (entry.has(Entry.INDEFINITE | Entry.REPORTED)) {
        entry.unflag(Entry.INDEFINITE | Entry.REPORTED);
      }
      entry.trace = null;
      entry.stamp = now;
      hints.set(Thread.currentThread(), config().lifo() && !config().traceBorrows() ? entry : null);
      if (waiters.isEmpty() || (!lengthy && nudge(waiters.first(), brief))) {
        shelve(entry, config().lifo());
      } else {
        // Never idle on the way, or the express lane could take it from the waiter.
        offer(entry, /* proven= */ true, /* fresh= */ false);
      }
    } finally {
      unlock();
    }
  }

  /**
   * Wakes a waiter to compete for an idle object instead of handing it over, so that running
   * threads can use it until then. That pays if loans are brief, or if the line is long and the
   * objects are what limits throughput.
   */
  private boolean nudge(Waiter<T> waiter, boolean brief) {
    boolean pays = (brief || waiters.size() > entries.size()) && !hooks.arePlacesWanted();
    if (!pays || config().fairness() || waiter.losses >= MOST_LOSSES || !waiter.isParked()) {
      return false;
    }
    if (!waiter.nudged) {
      waiter.nudged = true;
      afterUnlock(waiter::wake);
    }
    return true;
  }

  /** Returns why an entry that the caller owns must not be kept, or null if it may be. */
  @Nullable CloseReason whyUnwanted(Entry<T> entry) {
    if (entry.has(Entry.RETIRED)) {
      return entry.retiredFor;
    }
    return entries.size() > maxTotal() || hooks.isOverTotal() ? CloseReason.SURPLUS : null;
  }

  /**
   * Puts a CHECKING entry into service. One that was just {@code proven}, by its creation, a
   * validation or a loan, goes straight to the first waiter, however short validateAfterIdle is.
   */
  void offer(Entry<T> entry, boolean proven, boolean fresh) {
    CloseReason unwanted = whyUnwanted(entry);
    if (unwanted != null) {
      destroyer.destroy(entry, unwanted);
    } else if (proven && !waiters.isEmpty() && !entry.has(Entry.SUSPECT)) {
      entry.move(entry.ticket(), Entry.CLAIMED);
      serve(waiters.first(), entry, fresh && !traits.runsOnCaller());
    } else if (entry.has(Entry.LISTED)) {
      entry.move(entry.ticket(), Entry.IDLE);
    } else if (fresh) {
      shelve(entry, config().lifo());
      hints.clear(); // No thread's last return is the newest idle object any more.
    } else {
      shelve(entry, true); // It was at the head, or a waiter wants it checked.
    }
    dispatch();
  }

  private void shelve(Entry<T> entry, boolean atHead) {
    idle.add(entry, atHead);
    hooks.noteIdle(entry);
    entry.move(entry.ticket(), Entry.IDLE);
    if (entries.size() > maxIdle()) {
      patrol.arm();
    }
  }

  /** Puts a borrower in line, or refuses it. */
  void enqueue(Waiter<T> waiter) {
    if (isClosed()) {
      refuse(waiter, Reason.CLOSED, null);
      return;
    }
    waiter.outcome = null;
    boolean arriving = waiter.arrival == 0;
    if (arriving) {
      waiter.arrival = shared.nextInSequence();
    }
    waiters.add(waiter);
    if (arriving) {
      noteBorrow();
    }
    dispatch();
    if (waiter.outcome == null) {
      if (waiter.task == null) {
        patrol.arm(); // One with a task is seldom left waiting, and arms the patrol if it is.
      }
      if (isImpatient(waiter) && !isProvidedFor(waiter)) {
        refuseAsExhausted(waiter);
      }
    }
  }

  /**
   * Tells whether a waiter stays only for an object of its own. With Commons Pool's maxWait, one
   * who waits for no loan still waits for others' creations, which may fail and leave a place.
   */
  private boolean isImpatient(Waiter<T> waiter) {
    return !waiter.patient
        && !(traits.runsOnCaller()
            && creator.running() > 0
            && waiter.limit == WaitLimit.WHEN_EXHAUSTED
            && !waiter.interruptedBefore);
  }

  /** Refuses those who wait for no loan, if what they counted on went to someone else. */
  void refuseImpatient() {
    waiters.stream()
        .skip(Math.max(0, obtainable()))
        .filter(this::isImpatient)
        .toList()
        .forEach(this::refuseAsExhausted);
  }

  private void refuseAsExhausted(Waiter<T> waiter) {
    refuse(waiter, waiter.interruptedBefore ? Reason.INTERRUPTED : Reason.EXHAUSTED);
  }

  /** Tells whether a waiter is so near the head of the line that it needs no loan to end. */
  private boolean isProvidedFor(Waiter<T> waiter) {
    int obtainable = obtainable();
    return waiters.size() <= obtainable
        || waiters.stream().limit(Math.max(0, obtainable)).anyMatch(waiter::equals);
  }

  /** Refuses a waiter whose time is up, unless it may stay for a creation or a check. */
  void expire(Waiter<T> waiter) {
    waiter.overdue = true;
    dispatch();
    if (waiter.outcome == null && (waiter.limit == WaitLimit.DEADLINE || !isProvidedFor(waiter))) {
      giveUp(waiter, waiter.maxWait > 0 ? Reason.TIMEOUT : Reason.EXHAUSTED);
    }
  }

  /** Refuses a waiter, unless it has been settled meanwhile. */
  void giveUp(Waiter<T> waiter, Reason reason) {
    if (withdraw(waiter)) {
      refuse(waiter, reason);
    }
  }

  void failWaiters(long waitedAtLeast, Throwable cause) {
    long now = scheduler.nanoTime();
    waiters.stream()
        .filter(waiter -> now - waiter.since >= waitedAtLeast)
        .toList()
        .forEach(waiter -> refuse(waiter, Reason.CREATE_FAILED, cause));
    dispatch();
  }

  /** Takes a waiter out of the line, and tells whether it was still there. */
  boolean withdraw(Waiter<T> waiter) {
    boolean waiting = waiters.remove(waiter);
    dispatch(); // It may have been nudged towards an object that the next one can have.
    return waiting;
  }

  void refuse(Waiter<T> waiter, Reason reason) {
    refuse(waiter, reason, creator.failureSince(waiter));
  }

  void refuse(Waiter<T> waiter, Reason reason, @Nullable Throwable cause) {
    waiters.remove(waiter);
    settle(waiter, new Waiter.Refused<>(reason, cause));
  }

  /** Serves waiters in order from the idle objects, and starts the checks and creations needed. */
  void dispatch() {
    while (!waiters.isEmpty()) {
      Entry<T> entry = idle.first();
      if (entry == null) {
        break;
      }
      if (!checker.isDue(entry, clock.peek())) {
        if (entry.take(Entry.CLAIMED)) {
          serve(waiters.first(), entry, false);
        }
      } else if (!checker.isWanted()) {
        break;
      } else if (entry.take(Entry.CHECKING)) {
        idle.remove(entry);
        checker.checkForWaiter(entry);
      }
    }
    creator.startNeeded();
  }

  /** Takes a waiter out of the line, to run a creation on its own thread. */
  void letCreate(Waiter<T> waiter, Runnable creation) {
    waiters.remove(waiter);
    settle(waiter, new Waiter.MayCreate<>(creation));
  }

  /** Gives a waiter a CLAIMED entry. */
  void serve(Waiter<T> waiter, Entry<T> entry, boolean fresh) {
    waiters.remove(waiter);
    idle.remove(entry);
    entry.stamp = clock.now();
    stalls.noteMovement(entry.stamp);
    long waited = scheduler.nanoTime() - waiter.since;
    shared.ledger.waited(waited, waiter.waitCounted);
    waiter.waitCounted = waited;
    settle(waiter, new Waiter.Served<>(entry, entry.ticket(), fresh));
  }

  private void settle(Waiter<T> waiter, Waiter.Outcome<T> outcome) {
    waiter.outcome = outcome;
    wake(waiter);
  }

  /** Has a waiter's thread run a task, while it stays in line. */
  void assign(Waiter<T> waiter, Runnable task) {
    waiter.task = task;
    wake(waiter);
  }

  private void wake(Waiter<T> waiter) {
    // A thread that settles itself is awake, and a stray unpark would reach the user's code.
    if (!waiter.isParked() || !waiter.thread.equals(Thread.currentThread())) {
      afterUnlock(waiter::wake);
    }
  }

  /** Ensures that an entry is not lent again: destroys it now if idle, else when it comes back. */
  void retire(Entry<T> entry, CloseReason reason) {
    if (markRetired(entry, reason)) {
      destroyer.destroy(entry, reason);
    }
  }

  /** Tells whether the entry was idle; the caller then owns it and must destroy it. */
  boolean markRetired(Entry<T> entry, CloseReason reason) {
    if (!entry.has(Entry.RETIRED)) {
      entry.retiredFor = reason;
      entry.flag(Entry.RETIRED);
    }
    return entry.take(Entry.GONE);
  }

  void retireObject(T object) {
    Entry<T> entry = entryOf(object);
    if (entry != null && markRetired(entry, CloseReason.RETIRED)) {
      destroyer.destroyOnCaller(entry, CloseReason.RETIRED);
    }
  }

  /** Destroys the idle objects, and those under examination afterwards. */
  List<CompletableFuture<?>> clear() {
    entries.stream()
        .filter(entry -> entry.is(Entry.CHECKING))
        .forEach(entry -> retire(entry, CloseReason.CLEARED));
    if (!traits.runsOnCaller()) {
      return destroyer.destroyIdle(Integer.MAX_VALUE, CloseReason.CLEARED);
    }
    // One thread destroys them in turn, so the others can be lent until their turn comes.
    for (Entry<T> entry : idle.oldestFirst(config().lifo())) {
      afterUnlock(() -> locked(() -> clearIfIdle(entry)));
    }
    return List.of();
  }

  private void clearIfIdle(Entry<T> entry) {
    if (entry.is(Entry.IDLE) || entry.is(Entry.CHECKING)) {
      retire(entry, CloseReason.CLEARED);
    }
  }

  /** Follows a change of settings, except that it serves no waiter. */
  void applyConfig() {
    calls.configure(config());
    hints.clear();
    destroyer.destroyIdle(entries.size() - maxTotal(), CloseReason.SURPLUS);
    entries.forEach(expiry::schedule);
    if (entries.size() > maxIdle()) {
      patrol.arm();
    }
  }

  void close() {
    List.copyOf(waiters).forEach(waiter -> refuse(waiter, Reason.CLOSED, null));
    asyncBorrows.forEach(AsyncBorrow::abort);
    creator.abortRunning();
    checker.abortRunning();
    retireAll(CloseReason.POOL_CLOSED);
  }

  void retireAll(CloseReason reason) {
    creator.retireRunning();
    List.copyOf(entries).forEach(entry -> retire(entry, reason));
    dispatch();
  }
}
