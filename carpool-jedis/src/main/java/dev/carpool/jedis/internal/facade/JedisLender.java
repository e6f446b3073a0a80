package dev.carpool.jedis.internal.facade;

import dev.carpool.jedis.internal.handle.JedisHandle;
import dev.carpool.jedis.internal.handle.Route;
import java.time.Duration;
import org.apache.commons.pool2.PooledObject;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisFactory;

/** Lends and takes back {@code Jedis} handles, and is the factory that a Jedis pool must have. */
@SuppressWarnings("deprecation") // JedisSentinelPool takes no other kind of factory.
final class JedisLender extends JedisFactory {
  private final Route route;

  JedisLender(Route route) {
    super(route.node().address(), DefaultJedisClientConfig.builder().build());
    this.route = route;
  }

  Jedis create() {
    return JedisHandle.open(route, null);
  }

  Jedis create(Duration maxWait) {
    return JedisHandle.open(route, maxWait);
  }

  /** Only the inherited evictor calls this, to keep minIdle, which the engine does already. */
  @Override
  public PooledObject<Jedis> makeObject() {
    throw new UnsupportedOperationException("Carpool keeps idle sockets, not idle handles");
  }

  void takeBack(@Nullable Jedis jedis, boolean broken) {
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
