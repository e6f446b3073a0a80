package dev.carpool.internal;

import dev.carpool.KeyedLifecycle;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One key of a keyed pool, with its stock. Fields and methods need the pool's lock.
 *
 * <p>A key is in the pool's map only while it has an object or a borrower. A detached key's stock
 * is empty, so a thread that still holds it finds nothing to take, and {@link #attach} is the only
 * way on.
 */
final class Key<K, T> implements KeyHooks<T> {
  private static final int HINT_SLOTS = 16;

  final K key;
  final Stock<T> stock;
  private final KeyedLifecycle<K, T> lifecycle;
  private final Map<K, Key<K, T>> keys;
  private final TotalLimit<T> total;
  private final TotalLimit.Share<T> share;

  /** Puts the keys in the order in which they joined the pool. */
  long attachedAs;

  private boolean attached;
  private boolean prepared;
  private boolean cleared;

  /** Needs no lock. */
  Key(
      K key,
      KeyedLifecycle<K, T> lifecycle,
      Calls.Traits traits,
      Map<K, Key<K, T>> keys,
      TotalLimit<T> total) {
    this.key = key;
    this.lifecycle = lifecycle;
    this.keys = keys;
    this.total = total;
    stock =
        new Stock<>(total.shared, new BoundLifecycle<>(lifecycle, key), traits, this, HINT_SLOTS);
    share = new TotalLimit.Share<>(stock);
  }

  /** Keeps the key, and its minIdle, however long nobody uses it; or stops that. */
  void setPrepared(boolean value) {
    prepared = value;
  }

  /** Turns minIdle off until the key is next short of an object. */
  void noteCleared() {
    prepared = false;
    cleared = true;
  }

  @Override
  public boolean isKeyed() {
    return true;
  }

  @Override
  public @Nullable String keyName() {
    return lifecycle.keyName(key);
  }

  @Override
  public Stock<T> attach(Stock<T> own) {
    Key<K, T> other = attached ? null : keys.putIfAbsent(key, this);
    if (other != null) {
      other.cleared = false;
      return other.stock;
    }
    if (!attached) {
      attached = true;
      attachedAs = stock.shared.nextInSequence();
      stock.shared.stocks.add(stock);
      stock.calls.configure(stock.config());
    }
    cleared = false;
    return stock;
  }

  @Override
  public boolean isAttached() {
    return attached;
  }

  @Override
  public void afterChange() {
    total.afterChange(share);
    if (attached && stock.isUnused() && !(prepared && stock.minIdle() > 0)) {
      attached = false;
      prepared = false;
      stock.patrol.disarm();
      stock.shared.stocks.remove(stock);
      keys.remove(key, this);
    }
  }

  @Override
  public boolean keepsMinIdle() {
    if (!attached || cleared || stock.isClosed()) {
      return false;
    }
    return prepared
        || stock.stalls.unmovedFor(stock.clock.peek())
            <= stock.config().minEvictableIdle().toNanos();
  }

  @Override
  public boolean mayCreateMore() {
    return total.mayCreateMore(share);
  }

  @Override
  public boolean hasPlace() {
    return total.hasPlaceFor(share);
  }

  @Override
  public void notePlaceTaken() {
    total.notePlaceTaken(share);
  }

  @Override
  public void setNeedsPlace(boolean needed) {
    total.setNeedsPlace(share, needed);
  }

  @Override
  public boolean needsPlace() {
    return share.needsPlace;
  }

  @Override
  public int obtainablePlaces() {
    return total.obtainableFor(share);
  }

  @Override
  public boolean isOverTotal() {
    return total.isExceeded(share);
  }

  @Override
  public boolean arePlacesWanted() {
    return total.hasLine();
  }

  @Override
  public boolean yieldPlace(Entry<T> entry, long now) {
    return total.yieldPlace(share, entry, now);
  }

  @Override
  public void noteIdle(Entry<T> entry) {
    total.idle.add(entry);
  }

  @Override
  public void noteGone(Entry<T> entry) {
    total.idle.remove(entry);
  }

  @Override
  public void noteCall(long nanos) {
    total.callTimes.add(nanos);
  }

  @Override
  public boolean areCallsBrief() {
    return total.callTimes.areBrief();
  }
}
