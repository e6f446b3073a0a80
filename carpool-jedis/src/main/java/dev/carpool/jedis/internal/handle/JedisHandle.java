package dev.carpool.jedis.internal.handle;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;

/** The {@code Jedis} that a pool lends. It is watched for leaks until it is closed. */
public final class JedisHandle extends Jedis {
  private static final Logger LOG = LoggerFactory.getLogger(JedisHandle.class);

  private final Route route;
  private final Handle handle;
  private int database;

  private JedisHandle(Route route, Handle handle) {
    super(handle);
    this.route = route;
    this.handle = handle;
    handle.expectResp2Decoders();
    this.database = route.fleet().client().database();
  }

  public static JedisHandle open(Route route, @Nullable Duration maxWait) {
    return new JedisHandle(route, Handle.open(route, route.node().leaks().issue(), maxWait));
  }

  public boolean isOn(Route candidate) {
    return route.equals(candidate);
  }

  @Override
  public String select(int index) {
    String reply = super.select(index);
    database = index;
    return reply;
  }

  @Override
  public int getDB() {
    return database;
  }

  @Override
  public void disconnect() {
    super.disconnect();
    database = route.fleet().client().database();
  }

  /** The first command then takes its socket at once, so that close() never has to connect. */
  @Override
  public Pipeline pipelined() {
    handle.expectPipeline();
    return super.pipelined();
  }

  /** As in a stock pool, an open transaction is discarded and an open pipeline is synced. */
  @Override
  public void close() {
    try {
      if (!isBroken()) {
        resetState();
      }
    } catch (RuntimeException failure) {
      LOG.warn("Could not finish the transaction or pipeline of a handle that was closed", failure);
      handle.setBroken();
    } finally {
      handle.close();
    }
  }
}
