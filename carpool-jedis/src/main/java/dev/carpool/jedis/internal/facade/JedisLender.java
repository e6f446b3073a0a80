package dev.carpool.jedis.internal.facade;

import dev.carpool.jedis.internal.handle.JedisHandle;
import dev.carpool.jedis.internal.handle.Route;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Jedis;

/** Lends and takes back {@code Jedis} handles, and is the factory that a Jedis pool must have. */
public final class JedisLender extends BasePooledObjectFactory<Jedis> {
  private final Route route;

  public JedisLender(Route route) {
    this.route = route;
  }

  @Override
  public Jedis create() {
    return JedisHandle.open(route);
  }

  @Override
  public PooledObject<Jedis> wrap(Jedis jedis) {
    return new DefaultPooledObject<>(jedis);
  }

  public void takeBack(@Nullable Jedis jedis, boolean broken) {
    if (jedis == null) {
      return;
    }
    if (!(jedis instanceof JedisHandle handle && handle.isOn(route))) {
      throw new IllegalStateException("Returned object not currently part of this pool");
    }
    if (broken) {
      jedis.getConnection().setBroken();
    }
    jedis.close();
  }
}
