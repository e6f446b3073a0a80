package dev.carpool.spring.internal;

import dev.carpool.spring.CarpoolConnectionFactory;
import dev.carpool.spring.CarpoolLettuceConnectionFactory;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.DataRedisProperties;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Adopts Boot's Lettuce factory. */
final class LettuceAdopter extends Adopter<LettuceConnectionFactory> {
  LettuceAdopter(ConfigurableListableBeanFactory beans) {
    super(beans, LettuceConnectionFactory.class, "lettuce");
  }

  @Override
  LettuceConnectionFactory replace(LettuceConnectionFactory boots) {
    LettuceClientConfiguration client = boots.getClientConfiguration();
    // In the order of Boot's own choice.
    RedisConfiguration server =
        Stream.<@Nullable RedisConfiguration>of(
                boots.getSentinelConfiguration(), boots.getClusterConfiguration(), fixedNodes())
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(boots.getStandaloneConfiguration());
    LettuceConnectionFactory carpools =
        beans.getBean(DataRedisProperties.class).getTimeout() == null
            ? new CarpoolLettuceConnectionFactory(server, client)
            : new CarpoolLettuceConnectionFactory(server, client, client.getCommandTimeout());
    virtualThreadExecutor().ifPresent(carpools::setExecutor);
    return carpools;
  }

  /** A factory for a primary and replicas has no getter for them, so they are looked up again. */
  private @Nullable RedisConfiguration fixedNodes() {
    RedisStaticMasterReplicaConfiguration declared =
        beans.getBeanProvider(RedisStaticMasterReplicaConfiguration.class).getIfAvailable();
    DataRedisConnectionDetails details = beans.getBean(DataRedisConnectionDetails.class);
    DataRedisConnectionDetails.MasterReplica detailed = details.getMasterReplica();
    if (declared != null || detailed == null) {
      return declared;
    }
    List<DataRedisConnectionDetails.Node> nodes = detailed.getNodes();
    var fixed =
        new RedisStaticMasterReplicaConfiguration(nodes.getFirst().host(), nodes.getFirst().port());
    nodes.subList(1, nodes.size()).forEach(node -> fixed.addNode(node.host(), node.port()));
    fixed.setUsername(details.getUsername());
    fixed.setPassword(RedisPassword.of(details.getPassword()));
    fixed.setDatabase(detailed.getDatabase());
    return fixed;
  }

  @Override
  void apply(CarpoolProperties properties, CarpoolConnectionFactory carpools) {
    if (!properties.batching()) {
      throw CarpoolProperties.invalid(
          "batching", false, "It applies to Jedis only, and the driver in use is Lettuce.");
    }
    carpools.setCarpoolConfig(properties.applyTo(carpools.getCarpoolConfig()));
  }

  @Override
  DataRedisProperties.Pool poolProperties(DataRedisProperties properties) {
    return properties.getLettuce().getPool();
  }

  @Override
  void destroy(LettuceConnectionFactory factory) {
    factory.destroy();
  }
}
