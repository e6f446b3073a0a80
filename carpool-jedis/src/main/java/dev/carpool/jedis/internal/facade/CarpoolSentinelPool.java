package dev.carpool.jedis.internal.facade;

import dev.carpool.Carpool;
import dev.carpool.jedis.internal.handle.Route;
import java.time.Duration;
import java.util.Set;
import org.apache.commons.pool2.DestroyMode;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisSentinelPool;

/** A {@code JedisSentinelPool} whose inherited Commons pool stays empty. */
@SuppressWarnings("deprecation") // JedisSentinelPool is what this replaces.
public final class CarpoolSentinelPool extends JedisSentinelPool {
  private final Route route;
  private final JedisLender lender;
  private final PoolControls controls;

  public CarpoolSentinelPool(
      Route route, String name, Set<HostAndPort> answering, JedisClientConfig sentinelConfig) {
    super(
        name,
        new SeenOnce(answering),
        PoolControls.shellConfig(route.fleet().config()),
        new JedisLender(route),
        sentinelConfig);
    this.route = route;
    this.lender = (JedisLender) getFactory();
    this.controls = new PoolControls(route, this);
  }

  @Override
  public HostAndPort getCurrentHostMaster() {
    return route.node().address();
  }

  @Override
  public Jedis getResource() {
    controls.applySetters();
    return lender.create();
  }

  @Override
  public Jedis borrowObject(Duration maxWait) {
    controls.applySetters();
    return lender.create(maxWait);
  }

  @Override
  public void returnResource(@Nullable Jedis jedis) {
    lender.takeBack(jedis, false);
  }

  @Override
  public void returnObject(Jedis jedis) {
    lender.takeBack(jedis, false);
  }

  @Override
  public void returnBrokenResource(@Nullable Jedis jedis) {
    lender.takeBack(jedis, true);
  }

  @Override
  public void invalidateObject(Jedis jedis, DestroyMode mode) {
    lender.takeBack(jedis, true);
  }

  @Override
  public int getNumActive() {
    return controls.active();
  }

  @Override
  public int getNumIdle() {
    return controls.idle();
  }

  @Override
  public int getNumWaiters() {
    return controls.waiters();
  }

  @Override
  public void addObject() {
    controls.run(Carpool::addObject);
  }

  @Override
  public void preparePool() {
    controls.run(Carpool::prepare);
  }

  @Override
  public void clear() {
    controls.clear();
  }

  @Override
  public void evict() {
    controls.run(Carpool::evict);
  }

  @Override
  public void destroy() {
    super.destroy();
    route.fleet().close();
  }
}
