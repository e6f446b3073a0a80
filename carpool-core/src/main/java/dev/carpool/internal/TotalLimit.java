package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.CloseReason;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/**
 * Shares the places under maxTotalAcrossKeys between keys. An object has a place from the start of
 * its creation to the end of its destruction. Methods need the pool's lock.
 *
 * <p>Keys that need a place stand in one line, and get one place a turn. For each, an idle object
 * is destroyed; while that runs the key is out of the line, and it comes back at the front.
 */
final class TotalLimit<T> {
  /** A key stops counting on a destruction after this long, and another object is displaced. */
  private static final long SLOW = MILLISECONDS.toNanos(50);

  /**
   * An object that its own key's waiters want is kept at least this long, to repay its creation.
   */
  private static final long SHORTEST_LIFE = MILLISECONDS.toNanos(100);

  /** After this long in line, a key gets a place even from one that has no more than it has. */
  private static final long LONGEST_WAIT = SECONDS.toNanos(1);

  /** What one key has of the totals, and whether it needs more. */
  static final class Share<T> {
    private final Stock<T> stock;
    private int objects;
    private int creations;
    private int places;
    private long neededSince;

    /** Whether a destruction that it counts on is running. If not, a key in need is in line. */
    private boolean displacing;

    boolean needsPlace;

    Share(Stock<T> stock) {
      this.stock = stock;
    }
  }

  final SharedState<T> shared;
  final IdleOrder<T> idle = new IdleOrder<>();
  final CallTimes callTimes = new CallTimes();
  private final SequencedSet<Share<T>> line = new LinkedHashSet<>();
  private int objects;
  private int creations;
  private int places;
  private int displacements;
  private boolean serving;

  TotalLimit(SharedState<T> shared) {
    this.shared = shared;
  }

  boolean hasLine() {
    return !line.isEmpty();
  }

  boolean hasPlaceFor(Share<T> share) {
    recount(share);
    return places < limit() && (line.isEmpty() || line.getFirst().equals(share));
  }

  /** Creations that hang must leave places for others, so beyond half a key runs only one. */
  boolean mayCreateMore(Share<T> share) {
    recount(share);
    return share.creations == 0 || 2L * creations < limit();
  }

  boolean isExceeded(Share<T> share) {
    recount(share);
    return objects > limit();
  }

  /** Counts the places that are free, being freed or held by idle objects, less other keys' due. */
  int obtainableFor(Share<T> share) {
    recount(share);
    int dueToOthers = line.size() + displacements - (share.needsPlace || share.displacing ? 1 : 0);
    return Math.clamp(
        (long) limit() - objects - creations + idle.size() - dueToOthers, 0, Integer.MAX_VALUE);
  }

  void notePlaceTaken(Share<T> share) {
    recount(share);
    if (share.needsPlace) {
      leaveLine(share);
      // Its other waiters have stood behind other keys, and not behind its own loans.
      share.stock.stalls.restart(shared.clock.peek());
    }
  }

  void setNeedsPlace(Share<T> share, boolean needed) {
    if (!needed) {
      leaveLine(share);
    } else if (!share.needsPlace) {
      share.needsPlace = true;
      share.neededSince = shared.clock.peek();
      if (!share.displacing) {
        line.addLast(share);
      }
      serveLine();
    }
  }

  void afterChange(Share<T> share) {
    recount(share);
    if (share.stock.waiters.isEmpty()) {
      leaveLine(share);
    }
    serveLine();
  }

  /** Destroys the idle objects that a lowered limit has no place for. */
  void shrink() {
    for (int surplus = objects - limit(); surplus > 0; surplus--) {
      Entry<T> entry = idle.takeOldest();
      if (entry == null) {
        return;
      }
      entry.stock.destroyer.destroy(entry, CloseReason.SURPLUS);
      entry.stock.hooks.afterChange();
    }
  }

  /**
   * Gives the place of a returned entry to a key in line, although its own key has waiters. Places
   * move at once only towards an even split, so that busy keys do not replace each other's objects
   * on every return.
   */
  boolean yieldPlace(Share<T> owner, Entry<T> entry, long now) {
    if (line.isEmpty() || now - entry.createdAt < SHORTEST_LIFE) {
      return false;
    }
    for (Share<T> share : line) {
      boolean deserving =
          share.places == 0
              || share.places + 1 < owner.places
              || now - share.neededSince >= LONGEST_WAIT;
      if (deserving && !share.equals(owner)) {
        displace(entry, share);
        return true;
      }
    }
    return false;
  }

  private int limit() {
    int limit = shared.config.maxTotalAcrossKeys();
    return limit < 0 ? Integer.MAX_VALUE : limit;
  }

  private void recount(Share<T> share) {
    Stock<T> stock = share.stock;
    int ownObjects = stock.entries.size();
    int ownCreations = stock.creator.running();
    int ownPlaces = ownObjects + ownCreations + stock.destroyer.running();
    objects += ownObjects - share.objects;
    creations += ownCreations - share.creations;
    places += ownPlaces - share.places;
    share.objects = ownObjects;
    share.creations = ownCreations;
    share.places = ownPlaces;
  }

  private void leaveLine(Share<T> share) {
    if (share.needsPlace) {
      share.needsPlace = false;
      line.remove(share);
    }
  }

  /** Afterwards the line is empty, or no place is free and every return takes the lock. */
  private void serveLine() {
    if (serving || shared.closed) {
      return;
    }
    serving = true;
    try {
      while (!line.isEmpty()) {
        Share<T> first = line.getFirst();
        if (places < limit()) {
          first.stock.creator.startNeeded(); // It takes the place, or leaves the line.
        } else {
          Entry<T> entry = idle.takeOldest();
          if (entry == null) {
            return;
          }
          displace(entry, first);
        }
      }
    } finally {
      serving = false;
    }
  }

  private void displace(Entry<T> entry, Share<T> share) {
    line.remove(share);
    share.displacing = true;
    displacements++;
    Stock<T> owner = entry.stock;
    Waiter<T> waiter = share.stock.waiters.first();
    // If the destruction hangs after all, it holds up one borrower and not one for each object.
    boolean onBorrower =
        callTimes.areBrief()
            && owner.destroyer.running() == 0
            && waiter.task == null
            && share.stock.creator.mayRunCalls(waiter);
    Displacement displacement = new Displacement(owner, share);
    Runnable destruction = owner.destroyer.displace(entry, onBorrower, displacement);
    owner.hooks.afterChange();
    if (onBorrower) {
      share.stock.assign(waiter, displacement.watched(destruction));
    } else {
      shared.afterUnlock(displacement.watched(destruction));
    }
  }

  /** One key's wait for one destruction. Running it, under the lock, ends the wait. */
  private final class Displacement implements Runnable {
    private final Stock<T> owner;
    private final Share<T> share;
    private volatile Scheduler.Timer timer = Scheduler.Timer.NONE;
    private boolean ended;

    Displacement(Stock<T> owner, Share<T> share) {
      this.owner = owner;
      this.share = share;
    }

    Runnable watched(Runnable destruction) {
      return () -> {
        timer = shared.scheduler.schedule(SLOW, () -> owner.locked(this::giveUp));
        destruction.run();
      };
    }

    private void giveUp() {
      if (!ended) {
        callTimes.reset();
        idle.moveToEnd(owner);
        run();
      }
    }

    @Override
    public void run() {
      if (!ended) {
        ended = true;
        timer.cancel();
        displacements--;
        share.displacing = false;
        if (share.needsPlace) {
          line.addFirst(share);
        }
      }
    }
  }
}
