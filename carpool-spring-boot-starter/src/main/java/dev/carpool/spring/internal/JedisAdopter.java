package dev.carpool.spring.internal;

import dev.carpool.spring.CarpoolConnectionFactory;
import dev.carpool.spring.CarpoolJedisConnectionFactory;
import java.util.Objects;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.data.redis.autoconfigure.DataRedisProperties;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

/** Adopts Boot's Jedis factory. */
final class JedisAdopter extends Adopter<JedisConnectionFactory> {
  JedisAdopter(ConfigurableListableBeanFactory beans) {
    super(beans, JedisConnectionFactory.class, "jedis");
  }

  @Override
  JedisConnectionFactory replace(JedisConnectionFactory boots) {
    JedisClientConfiguration client = boots.getClientConfiguration();
    RedisConfiguration server = serverOf(boots);
    if (!beans.getBean(DataRedisProperties.class).getSsl().isVerifyHostname()) {
      // Boot says so by naming no algorithm, which Carpool takes for an oversight.
      client
          .getSslParameters()
          .filter(tls -> tls.getEndpointIdentificationAlgorithm() == null)
          .ifPresent(tls -> tls.setEndpointIdentificationAlgorithm(""));
    }
    JedisConnectionFactory carpools;
    if (server instanceof RedisSentinelConfiguration sentinels) {
      carpools = new CarpoolJedisConnectionFactory(sentinels, client);
    } else if (server instanceof RedisClusterConfiguration cluster) {
      carpools = new CarpoolJedisConnectionFactory(cluster, client);
    } else {
      carpools = new CarpoolJedisConnectionFactory((RedisStandaloneConfiguration) server, client);
    }
    virtualThreadExecutor().ifPresent(carpools::setExecutor);
    return carpools;
  }

  private static RedisConfiguration serverOf(JedisConnectionFactory factory) {
    if (factory.isRedisSentinelAware()) {
      return Objects.requireNonNull(factory.getSentinelConfiguration());
    }
    return factory.isRedisClusterAware()
        ? Objects.requireNonNull(factory.getClusterConfiguration())
        : Objects.requireNonNull(factory.getStandaloneConfiguration());
  }

  @Override
  void apply(CarpoolProperties properties, CarpoolConnectionFactory carpools) {
    var jedis = (CarpoolJedisConnectionFactory) carpools;
    jedis.setCarpoolConfigCustomizer(properties::applyTo);
    if (!properties.batching()) {
      jedis.setBatching(false);
    }
  }

  @Override
  DataRedisProperties.Pool poolProperties(DataRedisProperties properties) {
    return properties.getJedis().getPool();
  }

  @Override
  void destroy(JedisConnectionFactory factory) {
    factory.destroy();
  }
}
