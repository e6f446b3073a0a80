package dev.carpool.spring.internal;

import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/**
 * Puts Carpool under the connection factory that Boot configures, for whichever driver it picks.
 */
@AutoConfiguration
@ConditionalOnClass(DataRedisAutoConfiguration.class)
@Conditional(OnCarpoolEnabled.class)
@EnableConfigurationProperties(CarpoolProperties.class)
public final class CarpoolAutoConfiguration {
  CarpoolAutoConfiguration() {}

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ConfigurationPropertiesBindHandlerAdvisor carpoolSpacedDurations() {
    return SpacedDurations::new;
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "io.lettuce.core.RedisClient")
  static final class Lettuce {
    private Lettuce() {}

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LettuceAdopter carpoolLettuceAdopter(ConfigurableListableBeanFactory beans) {
      return new LettuceAdopter(beans);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "redis.clients.jedis.Jedis")
  static final class Jedis {
    private Jedis() {}

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static JedisAdopter carpoolJedisAdopter(ConfigurableListableBeanFactory beans) {
      return new JedisAdopter(beans);
    }
  }
}
