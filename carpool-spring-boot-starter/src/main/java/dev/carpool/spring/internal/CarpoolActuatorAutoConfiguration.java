package dev.carpool.spring.internal;

import dev.carpool.micrometer.CarpoolMetrics;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.CompositeHealthContributorConfiguration;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.HealthContributor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Meters, health and the endpoint, each if the application has what it takes. */
@AutoConfiguration(
    after = CarpoolAutoConfiguration.class,
    afterName = "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration",
    beforeName = {
      "org.springframework.boot.data.redis.autoconfigure.health.DataRedisHealthContributorAutoConfiguration",
      "org.springframework.boot.data.redis.autoconfigure.health.DataRedisReactiveHealthContributorAutoConfiguration"
    })
@ConditionalOnBean(CarpoolProperties.class)
public final class CarpoolActuatorAutoConfiguration {
  CarpoolActuatorAutoConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static final class Meters {
    @Bean
    @ConditionalOnMissingBean
    CarpoolMetrics carpoolMetrics() {
      return CarpoolMetrics.ofAllPools();
    }

    @Bean
    @ConditionalOnClass(name = "io.lettuce.core.RedisClient")
    MeterBinder carpoolLettuceMetrics(ObjectProvider<RedisConnectionFactory> factories) {
      return new LettuceMeters(factories);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnEnabledHealthIndicator.class)
  @ConditionalOnBean(RedisConnectionFactory.class)
  @ConditionalOnEnabledHealthIndicator("redis")
  static final class Health
      extends CompositeHealthContributorConfiguration<RedisHealth, RedisConnectionFactory> {
    Health(CarpoolProperties properties) {
      super(factory -> new RedisHealth(factory, properties.healthTimeout()));
    }

    /** Under Boot's name, so that Boot's own contributor backs off. */
    @Bean
    @ConditionalOnMissingBean(name = {"redisHealthIndicator", "redisHealthContributor"})
    HealthContributor redisHealthContributor(ConfigurableListableBeanFactory beans) {
      return createContributor(beans, RedisConnectionFactory.class);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static final class Endpoint {
    @Bean
    @ConditionalOnAvailableEndpoint
    CarpoolEndpoint carpoolEndpoint() {
      return new CarpoolEndpoint();
    }
  }
}
