package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.KeyCounts;
import dev.carpool.KeyedCarpool;
import dev.carpool.KeyedLifecycle;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolStats;
import dev.carpool.Sharing;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A keyed pool's public face: it finds the key's stock, which works as a plain pool's does.
 *
 * @param <K> the key type
 * @param <T> the pooled type
 */
public final class KeyedEngine<K, T> extends AbstractEngine<T> implements KeyedCarpool<K, T> {
  /** Written under the lock; read anywhere. */
  final Map<K, Key<K, T>> keys = new ConcurrentHashMap<>();

  private final KeyedLifecycle<K, T> lifecycle;
  private final Calls.Traits traits;
  private final TotalLimit<T> total;

  KeyedEngine(String name, KeyedLifecycle<K, T> lifecycle, PoolConfig config, Scheduler scheduler) {
    super(name, config, scheduler);
    this.lifecycle = lifecycle;
    traits = Calls.Traits.of(lifecycle);
    total = new TotalLimit<>(shared);
  }

  /** See {@link KeyedCarpool#create}. */
  public static <K, T> KeyedCarpool<K, T> open(KeyedLifecycle<K, T> lifecycle, PoolConfig config) {
    Objects.requireNonNull(lifecycle, "lifecycle");
    KeyedEngine<K, T> engine =
        Registry.add(
            config.name(),
            name -> new KeyedEngine<>(name, lifecycle, config, new ThreadScheduler(name)));
    engine.start("KeyedPool", () -> new KeyedPoolBean(engine));
    return engine;
  }

  private @Nullable Key<K, T> find(K key) {
    return keys.get(Objects.requireNonNull(key, "key"));
  }

  /** Returns the key's stock, or a new one that joins the pool once a borrower has to wait. */
  private Stock<T> stockOf(K key) {
    Key<K, T> known = find(key);
    return (known != null ? known : new Key<>(key, lifecycle, traits, keys, total)).stock;
  }

  /** Takes the lock for a change to a key, if the pool has it. */
  private void change(K key, Consumer<Key<K, T>> action) {
    shared.locked(() -> {
      Key<K, T> known = find(key);
      if (known != null) {
        action.accept(known);
        known.afterChange();
      }
    });
  }

  @Override
  public Lease<T> borrow(K key) {
    Lender<T> lender = stockOf(key).lender;
    Entry<T> entry = lender.lendExpress();
    if (entry == null) {
      entry = lender.lend();
    }
    return new Loan<>(entry.stock.lender, entry);
  }

  @Override
  public Lease<T> borrow(K key, Duration maxWait) {
    Lender<T> lender = stockOf(key).lender;
    Entry<T> entry = lender.lendExpress();
    if (entry == null) {
      entry = lender.lend(maxWait);
    }
    return new Loan<>(entry.stock.lender, entry);
  }

  @Override
  public @Nullable Lease<T> tryBorrow(K key) {
    Key<K, T> known = find(key);
    return known == null ? null : known.stock.lender.tryBorrow();
  }

  @Override
  public CompletableFuture<Lease<T>> borrowAsync(K key) {
    return AsyncBorrow.start(stockOf(key));
  }

  @Override
  public CompletableFuture<Lease<T>> borrowAsync(K key, Duration maxWait) {
    return AsyncBorrow.start(stockOf(key), maxWait);
  }

  @Override
  public void addObject(K key) {
    new Filler<>(stockOf(key)).addObject();
  }

  @Override
  public void prepare(K key) {
    try {
      new Filler<>(stockOf(key))
          .fill(stock -> {
            Objects.requireNonNull(find(key)).setPrepared(true);
            return stock.creator.fill();
          });
    } catch (PoolException e) {
      change(key, known -> known.setPrepared(false));
      throw e;
    }
  }

  @Override
  public void clear() {
    shared.locked(() -> keys.values().forEach(Key::noteCleared));
    super.clear();
  }

  @Override
  public void clear(K key) {
    List<CompletableFuture<?>> destructions = new ArrayList<>();
    change(
        key,
        known -> {
          known.noteCleared();
          destructions.addAll(known.stock.clear());
        });
    awaitDestructions(destructions);
  }

  @Override
  public void retireAll(K key) {
    change(key, known -> known.stock.retireAll(CloseReason.RETIRED));
  }

  @Override
  public void retire(K key, T object) {
    change(key, known -> known.stock.retireObject(object));
  }

  @Override
  public void reconfigure(PoolConfig config) {
    reconfigure(config, _ -> total.shrink());
  }

  @Override
  public KeyCounts counts(K key) {
    Key<K, T> known = find(key);
    return known == null ? KeyCounts.NONE : shared.computeLocked(() -> Census.count(known.stock));
  }

  @Override
  public SequencedMap<K, KeyCounts> countsByKey() {
    SequencedMap<K, KeyCounts> counts = new LinkedHashMap<>();
    shared.locked(() ->
        keys.values().stream()
            .sorted(Comparator.comparingLong(key -> key.attachedAs))
            .forEach(key -> counts.put(key.key, Census.count(key.stock))));
    return Collections.unmodifiableSequencedMap(counts);
  }

  /** Returns the counts by the keys' names, added up where keys have the same name. */
  Map<String, KeyCounts> countsByName() {
    Map<String, KeyCounts> byName = new LinkedHashMap<>();
    countsByKey()
        .forEach((key, counts) ->
            byName.merge(
                Objects.requireNonNullElseGet(lifecycle.keyName(key), key::toString),
                counts,
                (a, b) ->
                    new KeyCounts(
                        a.active() + b.active(), a.idle() + b.idle(), a.waiters() + b.waiters())));
    return byName;
  }

  @Override
  public PoolStats stats() {
    return shared.computeLocked(() -> shared.ledger.snapshot(Sharing.NONE));
  }

  @Override
  public String describe() {
    Census.Result all = shared.computeLocked(() -> shared.census.take(shared.clock.peek()));
    return "pool '%s' with %d keys %s%s"
        .formatted(
            name(),
            keys.size(),
            all.describe("maxTotalAcrossKeys", config().maxTotalAcrossKeys()),
            all.describeHolders());
  }
}
