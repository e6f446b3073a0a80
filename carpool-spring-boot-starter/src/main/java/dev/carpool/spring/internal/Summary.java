package dev.carpool.spring.internal;

import dev.carpool.PoolConfig;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.ClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.DomainSocketConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.SentinelConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.StaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.WithHostAndPort;

/** The pieces of the start-up line. */
public final class Summary {
  private Summary() {}

  /** Says where the server is, and nothing of the credentials. */
  public static String of(RedisConfiguration server) {
    if (server instanceof ClusterConfiguration cluster) {
      return "the cluster of " + cluster.getClusterNodes();
    }
    if (server instanceof SentinelConfiguration sentinels) {
      return "the primary that " + sentinels.getSentinels() + " name";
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
            pool.maxWait().equals(PoolConfig.FOREVER)
                ? "unlimited"
                : pool.maxWait().toMillis() + " ms");
  }

  private static String address(WithHostAndPort node) {
    return node.getHostName() + ":" + node.getPort();
  }
}
