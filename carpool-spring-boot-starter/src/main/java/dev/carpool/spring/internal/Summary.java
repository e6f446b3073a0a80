package dev.carpool.spring.internal;

import dev.carpool.PoolConfig;
import java.util.Collection;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.ClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.DomainSocketConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.StaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.WithHostAndPort;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** The pieces of the start-up line. */
public final class Summary {
  private Summary() {}

  /** Says where the server is, and nothing of the credentials. */
  public static String of(RedisConfiguration server) {
    if (server instanceof ClusterConfiguration cluster) {
      return ofCluster(cluster.getClusterNodes());
    }
    if (server instanceof RedisSentinelConfiguration sentinels) {
      return ofSentinels(sentinels.getRequiredMaster().getName(), sentinels.getSentinels());
    }
    if (server instanceof StaticMasterReplicaConfiguration fixed) {
      return "primary and replicas " + fixed.getNodes().stream().map(Summary::address).toList();
    }
    return server instanceof DomainSocketConfiguration socket
        ? socket.getSocket()
        : address((WithHostAndPort) server);
  }

  /** Says how large the pool is and how long its callers wait. */
  public static String of(PoolConfig pool) {
    return "pool '%s' of %s, max wait %s"
        .formatted(
            pool.name(),
            pool.maxTotal() < 0 ? "any size" : "at most " + pool.maxTotal(),
            maxWait(pool));
  }

  private static String maxWait(PoolConfig pool) {
    if (!pool.hasMaxWait()) {
      return "unset (fails after %d s in which the pool does not move)"
          .formatted(pool.maxWait().toSeconds());
    }
    return pool.maxWait().equals(PoolConfig.FOREVER)
        ? "unlimited"
        : pool.maxWait().toMillis() + " ms";
  }

  static String ofCluster(Collection<?> nodes) {
    return "the cluster of " + nodes;
  }

  static String ofSentinels(@Nullable String primaryName, Collection<?> sentinels) {
    return "the primary '%s' of Sentinels %s".formatted(primaryName, sentinels);
  }

  private static String address(WithHostAndPort node) {
    return node.getHostName() + ":" + node.getPort();
  }
}
