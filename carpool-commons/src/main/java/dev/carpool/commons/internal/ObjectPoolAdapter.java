package dev.carpool.commons.internal;

import static dev.carpool.commons.internal.SingleKey.KEY;
import static java.util.stream.Collectors.toSet;

import dev.carpool.Carpool;
import dev.carpool.Lease;
import dev.carpool.PoolException;
import dev.carpool.commons.CarpoolObjectPool;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.DefaultPooledObjectInfo;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericObjectPoolMXBean;
import org.jspecify.annotations.Nullable;

/**
 * GenericObjectPool's API over the engine.
 *
 * @param <T> the pooled type
 */
public final class ObjectPoolAdapter<T> extends PoolAdapter<SingleKey, T>
    implements CarpoolObjectPool<T> {
  private final PooledObjectFactory<T> factory;
  private final Carpool<Member<SingleKey, T>> engine;

  private ObjectPoolAdapter(
      PooledObjectFactory<T> factory,
      AdapterSettings<T> settings,
      GenericObjectPoolConfig<?> config,
      @Nullable AbandonedConfig abandoned) {
    super(
        settings,
        new FactoryLifecycle<>(new SingleKey.Factory<>(factory), factory.getClass(), settings));
    this.factory = factory;
    engine =
        Carpool.create(
            new SingleKey.PlainLifecycle<>(lifecycle),
            firstConfig(values -> copy(config, values), abandoned));
  }

  /** Opens a pool. */
  public static <T> CarpoolObjectPool<T> open(
      PooledObjectFactory<T> factory,
      GenericObjectPoolConfig<?> config,
      @Nullable AbandonedConfig abandoned) {
    ObjectPoolAdapter<T> pool =
        new ObjectPoolAdapter<>(factory, new AdapterSettings<>(config), config, abandoned);
    pool.registerMBean(GenericObjectPoolMXBean.class, config);
    return pool;
  }

  @Override
  public T borrowObject() throws Exception {
    requireOpen();
    try {
      return lend(engine.borrow());
    } catch (PoolException e) {
      return recover(KEY, e, getMaxWaitDuration());
    }
  }

  @Override
  public T borrowObject(Duration maxWait) throws Exception {
    requireOpen();
    try {
      return lend(engine.borrow(AdapterSettings.endlessIfNegative(maxWait)));
    } catch (PoolException e) {
      return recover(KEY, e, maxWait);
    }
  }

  @Override
  public void returnObject(T object) {
    Member<SingleKey, T> member = find(object, "Returned");
    if (member != null) {
      giveBack(member);
    }
  }

  @Override
  public void invalidateObject(T object) throws Exception {
    invalidateObject(object, DestroyMode.NORMAL);
  }

  @Override
  public void invalidateObject(T object, DestroyMode mode) throws Exception {
    Member<SingleKey, T> member = find(object, "Invalidated");
    if (member != null) {
      invalidate(member, mode);
      add(KEY); // GenericObjectPool replaces an invalidated object at once.
    }
  }

  /** With an AbandonedConfig an unknown object may be one that was removed, and is no mistake. */
  private @Nullable Member<SingleKey, T> find(T object, String action) {
    Member<SingleKey, T> member = lifecycle.find(KEY, object);
    if (member == null && !isAbandonedConfig()) {
      throw new IllegalStateException(action + " object not currently part of this pool");
    }
    return member;
  }

  @Override
  public void addObject() throws Exception {
    requireOpen();
    add(KEY);
  }

  @Override
  public void preparePool() throws Exception {
    prepare(KEY);
  }

  @Override
  public void setConfig(GenericObjectPoolConfig<T> config) {
    change(values -> copy(config, values));
  }

  private static <T> void copy(
      GenericObjectPoolConfig<?> from, GenericKeyedObjectPoolConfig<T> to) {
    AdapterSettings.copy(from, to);
    to.setMaxTotalPerKey(from.getMaxTotal());
    to.setMaxIdlePerKey(from.getMaxIdle());
    to.setMinIdlePerKey(from.getMinIdle());
  }

  @Override
  public int getMaxTotal() {
    return values().getMaxTotalPerKey();
  }

  @Override
  public void setMaxTotal(int value) {
    change(values -> values.setMaxTotalPerKey(value));
  }

  @Override
  public int getMaxIdle() {
    return values().getMaxIdlePerKey();
  }

  @Override
  public void setMaxIdle(int value) {
    change(values -> values.setMaxIdlePerKey(value));
  }

  @Override
  public int getMinIdle() {
    return AdapterSettings.minIdle(values());
  }

  @Override
  public void setMinIdle(int value) {
    change(values -> values.setMinIdlePerKey(value));
  }

  @Override
  public PooledObjectFactory<T> getFactory() {
    return factory;
  }

  @Override
  public String getFactoryType() {
    Class<?> pooled =
        pooledType(factory.getClass()) instanceof Class<?> known ? known : Object.class;
    return factory.getClass().getName() + "<" + pooled.getName() + ">";
  }

  /** Returns what a type passes up as PooledObjectFactory's argument, if it is such a factory. */
  private static @Nullable Type pooledType(Type type) {
    Class<?> raw = (Class<?>) (type instanceof ParameterizedType p ? p.getRawType() : type);
    Type found =
        raw == PooledObjectFactory.class
            ? raw.getTypeParameters()[0]
            : Stream.concat(
                    Stream.ofNullable(raw.getGenericSuperclass()),
                    Arrays.stream(raw.getGenericInterfaces()))
                .map(ObjectPoolAdapter::pooledType)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    int index = Arrays.<Type>asList(raw.getTypeParameters()).indexOf(found);
    return index >= 0 && type instanceof ParameterizedType p
        ? p.getActualTypeArguments()[index]
        : found;
  }

  @Override
  public Set<DefaultPooledObjectInfo> listAllObjects() {
    return lifecycle.members().stream()
        .map(member -> new DefaultPooledObjectInfo(member.view()))
        .collect(toSet());
  }

  @Override
  public Carpool<?> engine() {
    return engine;
  }

  @Override
  @Nullable Lease<Member<SingleKey, T>> tryBorrow(SingleKey key) {
    return engine.tryBorrow();
  }

  @Override
  void addToEngine(SingleKey key) {
    engine.addObject();
  }

  @Override
  void prepareEngine(SingleKey key) {
    engine.prepare();
  }

  @Override
  void retire(Member<SingleKey, T> member) {
    engine.retire(member);
  }

  @Override
  int active(SingleKey key) {
    return getNumActive();
  }

  @Override
  int idle(SingleKey key) {
    return getNumIdle();
  }
}
