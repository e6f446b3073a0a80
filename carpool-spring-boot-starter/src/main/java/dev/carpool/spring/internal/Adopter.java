package dev.carpool.spring.internal;

import dev.carpool.PoolConfig;
import dev.carpool.spring.CarpoolConnectionFactory;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisProperties;
import org.springframework.boot.thread.Threading;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.env.Environment;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * Swaps Boot's connection factory for Carpool's once it is configured and before it starts, so that
 * properties, SSL bundles, connection details and customizers have all been applied by Boot. It
 * runs first, so that the user's own post-processors meet the factory that will be used.
 *
 * @param <F> Spring's factory for one driver
 */
abstract class Adopter<F>
    implements DestructionAwareBeanPostProcessor,
        PriorityOrdered,
        ApplicationListener<ContextRefreshedEvent> {
  private static final Logger LOG = LoggerFactory.getLogger(CarpoolConnectionFactory.class);

  final ConfigurableListableBeanFactory beans;
  private final Class<F> type;
  private final String poolPrefix;
  private final Map<String, F> replacements = new ConcurrentHashMap<>();
  private final Map<String, CarpoolConnectionFactory> unannounced = new ConcurrentHashMap<>();

  Adopter(ConfigurableListableBeanFactory beans, Class<F> type, String driver) {
    this.beans = beans;
    this.type = type;
    this.poolPrefix = "spring.data.redis." + driver + ".pool";
  }

  /** Returns Carpool's factory with the same settings. */
  abstract F replace(F boots);

  abstract void apply(CarpoolProperties properties, CarpoolConnectionFactory carpools);

  abstract DataRedisProperties.Pool poolProperties(DataRedisProperties properties);

  abstract void destroy(F factory);

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (!type.isInstance(bean)) {
      return bean;
    }
    F factory = type.cast(bean);
    if (isBoots(name)) {
      checkPoolProperties();
      factory = replace(factory);
      replacements.put(name, factory);
    } else if (!(bean instanceof CarpoolConnectionFactory)) {
      LOG.info(
          "Carpool leaves '{}' alone, since the application built it; to opt in, construct a Carpool{}",
          name,
          type.getSimpleName());
    }
    if (factory instanceof CarpoolConnectionFactory carpools) {
      CarpoolProperties properties = beans.getBean(CarpoolProperties.class);
      properties.declareCommands(carpools);
      apply(properties, carpools);
      unannounced.put(name, carpools);
    }
    return factory;
  }

  /** Only now has every bean had its chance to call a factory's setters. */
  @Override
  public void onApplicationEvent(ContextRefreshedEvent event) {
    unannounced.forEach((name, carpools) -> {
      // One that runs without a pool has already said why.
      if (!carpools.isRunning() || !carpools.pools().isEmpty()) {
        LOG.info("Carpool is under '{}': {}", name, carpools.describe());
      }
    });
    unannounced.clear();
  }

  /** Spring destroys the bean that it made, which is not the one that runs. */
  @Override
  public void postProcessBeforeDestruction(Object bean, String name) {
    F replacement = replacements.remove(name);
    if (replacement != null) {
      destroy(replacement);
    }
  }

  @Override
  public boolean requiresDestruction(Object bean) {
    return type.isInstance(bean);
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  private boolean isBoots(String name) {
    if (!beans.containsBeanDefinition(name)
        || !(beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition)) {
      return false;
    }
    Method maker = definition.getResolvedFactoryMethod();
    return maker != null
        && maker
            .getDeclaringClass()
            .getPackageName()
            .equals(DataRedisAutoConfiguration.class.getPackageName());
  }

  /** The pool would refuse these too, but in its own words and not by the property's name. */
  private void checkPoolProperties() {
    DataRedisProperties.Pool pool = poolProperties(beans.getBean(DataRedisProperties.class));
    if (Boolean.FALSE.equals(pool.getEnabled())) {
      return;
    }
    try {
      PoolConfig.builder().maxTotal(pool.getMaxActive()).build();
    } catch (IllegalArgumentException e) {
      throw new InvalidConfigurationPropertyValueException(
          poolPrefix + ".max-active", pool.getMaxActive(), e.getMessage());
    }
    Duration maxWait = pool.getMaxWait();
    if (beans.getBean(CarpoolProperties.class).waitForever() && !maxWait.isNegative()) {
      throw CarpoolProperties.invalid(
          "wait-forever", true, "It contradicts " + poolPrefix + ".max-wait=" + maxWait + ".");
    }
  }

  /** Returns an executor like the one that Boot has set, and that a factory has no getter for. */
  Optional<AsyncTaskExecutor> virtualThreadExecutor() {
    if (!Threading.VIRTUAL.isActive(beans.getBean(Environment.class))) {
      return Optional.empty();
    }
    SimpleAsyncTaskExecutor executor = new SimpleAsyncTaskExecutor("redis-");
    executor.setVirtualThreads(true);
    return Optional.of(executor);
  }
}
