package dev.carpool.cli.internal.demo;

import dev.carpool.cli.internal.server.Target;
import dev.carpool.jedis.JedisCarpool;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.util.Pool;

/** A pool with its default settings. The two differ only in the line that builds them. */
@SuppressWarnings("deprecation") // JedisPool is what most applications have.
record Contender(String name, Pool<Jedis> pool) implements AutoCloseable {
  static Contender stock(Target target) {
    return new Contender("JedisPool", new JedisPool(target.address(), target.clientConfig()));
  }

  static Contender carpool(Target target) {
    return new Contender(
        "Carpool",
        JedisCarpool.standalone(target.address()).clientConfig(target.clientConfig()).pool());
  }

  int sockets() {
    return pool.getNumActive() + pool.getNumIdle();
  }

  @Override
  public void close() {
    pool.close();
  }
}
