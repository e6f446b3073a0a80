package dev.carpool.redis.topology;

import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.time.Scheduler;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps writes paused for as long as any Sentinel's announcement of a failover stands. Any thread
 * may announce, so that a pause begins without waiting for the scheduler.
 */
final class Announcements {
  /** How far a failover has come. */
  enum Step {
    /**
     * A Sentinel seeks votes. One that gets none tries for ten seconds while the primary is well,
     * so this lasts only as long as it takes to hear of a planned failover's next step.
     */
    TRYING(300, true),
    /** It leads. The promotion takes little more than a second; one that takes longer is stuck. */
    ELECTED(3000, true),
    /** A poll has found a failover that began nobody knows when. */
    UNDER_WAY(3000, false),
    /** A Sentinel names a new primary, which has yet to be checked. */
    PROMOTED(3000, false);

    private final long lifetime;
    private final boolean isStart;

    Step(long lifetimeMillis, boolean isStart) {
      this.lifetime = Nanos.ofMillis(lifetimeMillis);
      this.isStart = isStart;
    }
  }

  // A timer that is later than this means that the JVM was stopped, and news lies unread.
  private static final long CATCH_UP = Nanos.ofMillis(500);

  private record Announcement(long at, long until) {}

  private final Scheduler scheduler;
  // Guarded by this. There is a pause exactly while one of the two has an entry.
  private final Map<Address, Announcement> standing = new HashMap<>();
  private final Set<Address> beingChecked = new HashSet<>();
  private volatile @Nullable WritePause pause;
  private volatile @Nullable WritePause latest;
  private boolean closed;

  Announcements(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  @Nullable WritePause pause() {
    return pause;
  }

  /** Returns the present pause, or else the last one. */
  @Nullable WritePause latest() {
    return latest;
  }

  /**
   * Keeps a Sentinel's announcement, if one stands, from running out until {@link #endCheck}. The
   * server that it names may be slow to say what it is.
   */
  synchronized void beginCheck(Address sentinel) {
    if (standing.containsKey(sentinel)) {
      beingChecked.add(sentinel);
    }
  }

  void endCheck(Address sentinel) {
    WritePause over;
    synchronized (this) {
      beingChecked.remove(sentinel);
      over = takePauseIfOver();
    }
    end(over);
  }

  synchronized void announce(Address sentinel, Step step) {
    if (closed) {
      return;
    }
    WritePause present = pause;
    if (present == null) {
      latest = new WritePause(scheduler::now, step.isStart);
      pause = latest;
    } else if (step == Step.PROMOTED) {
      present.onPromotion();
    }
    long now = scheduler.now();
    Announcement earlier = standing.get(sentinel);
    long until = Math.max(now + step.lifetime, earlier == null ? 0 : earlier.until);
    standing.put(sentinel, new Announcement(now, until));
    scheduler.schedule(() -> expire(sentinel, until), until - now);
  }

  private void expire(Address sentinel, long due) {
    if (scheduler.now() - due > CATCH_UP) {
      long again = scheduler.now() + CATCH_UP;
      scheduler.schedule(() -> remove(sentinel, Nanos.NEVER, again), CATCH_UP);
    } else {
      remove(sentinel, Nanos.NEVER, due);
    }
  }

  /** Notes that a Sentinel ran no failover at an instant, which may lie before its announcement. */
  void withdraw(Address sentinel, long seenAt) {
    remove(sentinel, seenAt, Nanos.NEVER);
  }

  private void remove(Address sentinel, long ifMadeBefore, long ifEndingBy) {
    WritePause over;
    synchronized (this) {
      standing.computeIfPresent(
          sentinel, (_, one) -> one.at < ifMadeBefore && one.until <= ifEndingBy ? null : one);
      over = takePauseIfOver();
    }
    end(over);
  }

  /** Ends the pause, because the primary has changed. */
  void clear() {
    end(takePause());
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    clear();
  }

  private synchronized @Nullable WritePause takePauseIfOver() {
    return standing.isEmpty() && beingChecked.isEmpty() ? takePause() : null;
  }

  private synchronized @Nullable WritePause takePause() {
    WritePause taken = pause;
    standing.clear();
    beingChecked.clear();
    pause = null;
    return taken;
  }

  /** Never under the lock, since the driver's code runs. */
  private static void end(@Nullable WritePause over) {
    if (over != null) {
      over.end();
    }
  }
}
