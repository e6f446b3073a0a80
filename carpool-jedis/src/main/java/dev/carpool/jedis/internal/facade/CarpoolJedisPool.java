package dev.carpool.jedis.internal.facade;

import dev.carpool.Carpool;
import dev.carpool.jedis.internal.handle.Route;
import java.time.Duration;
import org.apache.commons.pool2.DestroyMode;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;

/** A {@code JedisPool} whose inherited Commons pool stays empty. */
@SuppressWarnings("deprecation") // JedisPool is what this replaces.
public final class CarpoolJedisPool extends JedisPool {
  private final Route route;
  private final JedisLender lender;
  private final PoolControls controls;

  public CarpoolJedisPool(Route route) {
    super(PoolControls.shellConfig(route.fleet().config()), new JedisLender(route));
    this.route = route;
    this.lender = (JedisLender) getFactory();
    this.controls = new PoolControls(route, this);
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
