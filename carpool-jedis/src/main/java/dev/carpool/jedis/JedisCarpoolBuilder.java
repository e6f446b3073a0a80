package dev.carpool.jedis;

import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.commons.CommonsCarpool;
import dev.carpool.jedis.internal.facade.Registry;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.jedis.internal.wire.ClientSettings;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisProtocol;

/**
 * The settings that every kind of deployment takes. A builder can build any number of times.
 *
 * @param <B> the builder's own type
 */
public abstract class JedisCarpoolBuilder<B extends JedisCarpoolBuilder<B>> {
  private PoolConfig config = PoolConfig.defaults();
  private JedisClientConfig clientConfig = DefaultJedisClientConfig.builder().build();
  private boolean batching = true;
  private List<String> reads = List.of();
  private List<String> writes = List.of();

  JedisCarpoolBuilder() {}

  /** Sets the pool's settings, which apply to each server. */
  public B config(PoolConfig config) {
    this.config = Objects.requireNonNull(config, "config");
    return self();
  }

  /** Sets the pool's settings from a {@code JedisPoolConfig} or another Commons Pool config. */
  public B config(GenericObjectPoolConfig<?> config) {
    return config(CommonsCarpool.config(config));
  }

  /** Sets credentials, database, client name, timeouts, protocol and TLS. */
  public B clientConfig(JedisClientConfig clientConfig) {
    this.clientConfig = Objects.requireNonNull(clientConfig, "clientConfig");
    return self();
  }

  /**
   * Sets whether waiting callers share round trips, as they do by default. Without it, each borrow
   * takes a socket of its own and {@code maxTotal} is strict.
   */
  public B batching(boolean batching) {
    this.batching = batching;
    return self();
  }

  /**
   * Declares module commands and renamed commands that are quick and change nothing. They then
   * share round trips, and are repeated if their connection is lost. A later call replaces the
   * list.
   *
   * @throws IllegalArgumentException for a name that is not one word, or is one of Redis itself
   */
  public B readCommands(String... names) {
    reads = Stream.of(names).map(CommandCatalog::declarable).toList();
    return self();
  }

  /**
   * As {@link #readCommands}, for quick commands that may change data and leave no state on the
   * connection. They share round trips, and are never repeated.
   */
  public B writeCommands(String... names) {
    writes = Stream.of(names).map(CommandCatalog::declarable).toList();
    return self();
  }

  abstract B self();

  private CommandCatalog catalog() {
    return new CommandCatalog(reads, writes, Nanos::now);
  }

  /** Starts the fleet for a client, given how to complete the client config. */
  final Fleet clientFleet(UnaryOperator<JedisClientConfig> complete) {
    return new Fleet(config, settings(complete), batching, catalog());
  }

  /** Starts the fleet for a pool of {@code Jedis} handles, which do not negotiate a protocol. */
  final Fleet poolFleet(UnaryOperator<JedisClientConfig> complete) {
    ClientSettings settings = settings(complete);
    settings.settleProtocol(RedisProtocol.RESP2);
    return new Fleet(config, settings, batching, catalog());
  }

  private ClientSettings settings(UnaryOperator<JedisClientConfig> complete) {
    JedisClientConfig given = clientConfig;
    return new ClientSettings(() -> complete.apply(given));
  }

  /**
   * Returns the config to build a client with. A client picks its decoders when it is built, so if
   * the protocol is left open this connects once to negotiate it, and takes RESP2 if that fails.
   */
  static JedisClientConfig negotiate(Node node) {
    if (node.fleet().client().protocol() == null) {
      try {
        // With minIdle, the pool may be connecting already and have no room for more.
        node.engine().prepare();
        if (node.fleet().client().protocol() == null) {
          node.engine().addObject();
        }
      } catch (PoolException reportedByTheFirstCommand) {
        // As with Jedis, a client can be built while its server is down.
      }
    }
    return settled(node.fleet());
  }

  /** Returns the config to build a client with, once the fleet has had its chance to connect. */
  static JedisClientConfig settled(Fleet fleet) {
    ClientSettings settings = fleet.client();
    RedisProtocol protocol = settings.settleProtocol(RedisProtocol.RESP2);
    return DefaultJedisClientConfig.builder().from(settings.config()).protocol(protocol).build();
  }

  /** Builds a pool or client on a fleet, which is closed if that fails. */
  static <T> T build(Fleet fleet, Supplier<T> poolOrClient) {
    try {
      return Registry.register(poolOrClient.get(), fleet);
    } catch (RuntimeException | Error failure) {
      fleet.close();
      throw failure;
    }
  }
}
