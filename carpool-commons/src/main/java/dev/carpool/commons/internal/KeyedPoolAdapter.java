package dev.carpool.commons.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.carpool.KeyCounts;
import dev.carpool.KeyedCarpool;
import dev.carpool.Lease;
import dev.carpool.PoolException;
import dev.carpool.commons.CarpoolKeyedObjectPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.KeyedPooledObjectFactory;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.DefaultPooledObjectInfo;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolMXBean;
import org.jspecify.annotations.Nullable;

/**
 * GenericKeyedObjectPool's API over the keyed engine.
 *
 * @param <K> the key type
 * @param <T> the pooled type
 */
public final class KeyedPoolAdapter<K, T> extends PoolAdapter<K, T>
    implements CarpoolKeyedObjectPool<K, T> {
  private static final double OLDEST_SHARE = 0.15;

  private final KeyedPooledObjectFactory<K, T> factory;
  private final KeyedCarpool<K, Member<K, T>> engine;

  private KeyedPoolAdapter(
      KeyedPooledObjectFactory<K, T> factory,
      AdapterSettings<T> settings,
      GenericKeyedObjectPoolConfig<?> config,
      @Nullable AbandonedConfig abandoned) {
    super(settings, new FactoryLifecycle<>(factory, factory.getClass(), settings));
    this.factory = factory;
    engine = KeyedCarpool.create(lifecycle, firstConfig(values -> copy(config, values), abandoned));
  }

  /** Opens a pool. */
  public static <K, T> CarpoolKeyedObjectPool<K, T> open(
      KeyedPooledObjectFactory<K, T> factory,
      GenericKeyedObjectPoolConfig<?> config,
      @Nullable AbandonedConfig abandoned) {
    KeyedPoolAdapter<K, T> pool =
        new KeyedPoolAdapter<>(factory, new AdapterSettings<>(config), config, abandoned);
    pool.registerMBean(GenericKeyedObjectPoolMXBean.class, config);
    return pool;
  }

  @Override
  public T borrowObject(K key) throws Exception {
    requireOpen();
    try {
      return lend(engine.borrow(key));
    } catch (PoolException e) {
      return recover(key, e, getMaxWaitDuration());
    }
  }

  @Override
  public T borrowObject(K key, Duration maxWait) throws Exception {
    requireOpen();
    try {
      return lend(engine.borrow(key, AdapterSettings.endlessIfNegative(maxWait)));
    } catch (PoolException e) {
      return recover(key, e, maxWait);
    }
  }

  @Override
  public void returnObject(K key, T object) {
    giveBack(find(key, object, "Returned object"));
  }

  @Override
  public void invalidateObject(K key, T object) throws Exception {
    invalidateObject(key, object, DestroyMode.NORMAL);
  }

  @Override
  public void invalidateObject(K key, T object, DestroyMode mode) throws Exception {
    invalidate(find(key, object, "Object"), mode);
  }

  private Member<K, T> find(K key, T object, String subject) {
    Member<K, T> member = lifecycle.find(requireNonNull(key, "key"), object);
    if (member == null) {
      throw new IllegalStateException(subject + " not currently part of this pool");
    }
    return member;
  }

  @Override
  public void addObject(K key) throws Exception {
    requireOpen();
    add(key);
  }

  @Override
  public void preparePool(K key) throws Exception {
    if (getMinIdlePerKey() > 0) {
      requireOpen();
      prepare(key);
    }
  }

  @Override
  public void clear(K key) {
    engine.clear(key);
  }

  @Override
  public void clearOldest() {
    // The times are read once, since a loan may change them during the sort.
    record Idle<M>(M member, long age) {}
    long now = System.nanoTime();
    List<Idle<Member<K, T>>> idle =
        lifecycle.members().stream()
            .filter(member -> !member.isLent())
            .map(member -> new Idle<>(member, now - member.returnedAt()))
            .toList();
    idle.stream()
        .sorted(Comparator.comparingLong(oldest -> -oldest.age()))
        .limit((long) (idle.size() * OLDEST_SHARE) + 1)
        .forEach(oldest -> retire(oldest.member()));
  }

  @Override
  public void setConfig(GenericKeyedObjectPoolConfig<T> config) {
    change(values -> copy(config, values));
  }

  private static <T> void copy(
      GenericKeyedObjectPoolConfig<?> from, GenericKeyedObjectPoolConfig<T> to) {
    AdapterSettings.copy(from, to);
    to.setMaxTotal(from.getMaxTotal());
    to.setMaxTotalPerKey(from.getMaxTotalPerKey());
    to.setMaxIdlePerKey(from.getMaxIdlePerKey());
    to.setMinIdlePerKey(from.getMinIdlePerKey());
    to.setReuseCapacityOnReturn(from.getReuseCapacityOnReturn());
    to.setReuseCapacityOnMaintenance(from.getReuseCapacityOnMaintenance());
  }

  @Override
  public int getMaxTotal() {
    return values().getMaxTotal();
  }

  @Override
  public void setMaxTotal(int value) {
    change(values -> values.setMaxTotal(value));
  }

  @Override
  public int getMaxTotalPerKey() {
    return values().getMaxTotalPerKey();
  }

  @Override
  public void setMaxTotalPerKey(int value) {
    change(values -> values.setMaxTotalPerKey(value));
  }

  @Override
  public int getMaxIdlePerKey() {
    return values().getMaxIdlePerKey();
  }

  @Override
  public void setMaxIdlePerKey(int value) {
    change(values -> values.setMaxIdlePerKey(value));
  }

  @Override
  public int getMinIdlePerKey() {
    return AdapterSettings.minIdle(values());
  }

  @Override
  public void setMinIdlePerKey(int value) {
    change(values -> values.setMinIdlePerKey(value));
  }

  @Override
  public boolean getReuseCapacityOnReturn() {
    return values().getReuseCapacityOnReturn();
  }

  @Override
  public void setReuseCapacityOnReturn(boolean value) {
    change(values -> values.setReuseCapacityOnReturn(value));
  }

  @Override
  public boolean getReuseCapacityOnMaintenance() {
    return values().getReuseCapacityOnMaintenance();
  }

  @Override
  public void setReuseCapacityOnMaintenance(boolean value) {
    change(values -> values.setReuseCapacityOnMaintenance(value));
  }

  @Override
  public KeyedPooledObjectFactory<K, T> getFactory() {
    return factory;
  }

  @Override
  public List<K> getKeys() {
    return new ArrayList<>(engine.countsByKey().keySet());
  }

  @Override
  public int getNumActive(K key) {
    return active(key);
  }

  @Override
  public int getNumIdle(K key) {
    return idle(key);
  }

  @Override
  public Map<String, Integer> getNumActivePerKey() {
    return byKey(KeyCounts::active);
  }

  @Override
  public Map<String, Integer> getNumWaitersByKey() {
    return byKey(KeyCounts::waiters);
  }

  private Map<String, Integer> byKey(ToIntFunction<KeyCounts> figure) {
    Map<String, Integer> figures = new HashMap<>();
    engine
        .countsByKey()
        .forEach((key, counts) ->
            figures.merge(String.valueOf(key), figure.applyAsInt(counts), Integer::sum));
    return figures;
  }

  @Override
  public Map<String, List<DefaultPooledObjectInfo>> listAllObjects() {
    return lifecycle.members().stream()
        .collect(
            groupingBy(
                member -> String.valueOf(member.key),
                mapping(member -> new DefaultPooledObjectInfo(member.view()), toList())));
  }

  @Override
  public KeyedCarpool<K, ?> engine() {
    return engine;
  }

  @Override
  @Nullable Lease<Member<K, T>> tryBorrow(K key) {
    return engine.tryBorrow(key);
  }

  @Override
  void addToEngine(K key) {
    engine.addObject(key);
  }

  @Override
  void prepareEngine(K key) {
    engine.prepare(key);
  }

  @Override
  void retire(Member<K, T> member) {
    engine.retire(member.key, member);
  }

  @Override
  int active(K key) {
    return engine.counts(key).active();
  }

  @Override
  int idle(K key) {
    return engine.counts(key).idle();
  }
}
