package dev.carpool.spring.internal;

import dev.carpool.Carpool;
import dev.carpool.PoolStats;
import dev.carpool.spring.CarpoolConnectionFactory;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.data.redis.health.DataRedisHealthIndicator;
import org.springframework.boot.data.redis.health.DataRedisReactiveHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.data.redis.connection.ReactiveRedisConnectionFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Boot's Redis health check, with the state of the pools, and a deadline if the user set one. */
final class RedisHealth implements HealthIndicator {
  private final RedisConnectionFactory factory;
  private final HealthIndicator boots;
  private final @Nullable Duration timeout;

  RedisHealth(RedisConnectionFactory factory, @Nullable Duration timeout) {
    this.factory = factory;
    this.boots =
        factory instanceof ReactiveRedisConnectionFactory reactive
            ? Reactive.check(reactive)
            : new DataRedisHealthIndicator(factory);
    this.timeout = timeout;
  }

  @Override
  public Health health() {
    Health.Builder health = timeout == null ? copy(boots.health()) : checkWithin(timeout);
    if (factory instanceof CarpoolConnectionFactory carpools) {
      Map<String, Map<String, Integer>> pools = new LinkedHashMap<>();
      for (Carpool<?> pool : carpools.pools()) {
        PoolStats now = pool.stats();
        pools.put(
            pool.name(),
            Map.of("active", now.active(), "idle", now.idle(), "waiters", now.waiters()));
      }
      health.withDetail("pools", pools);
    }
    return health.build();
  }

  private static Health.Builder copy(@Nullable Health found) {
    return found == null
        ? Health.unknown()
        : Health.status(found.getStatus()).withDetails(found.getDetails());
  }

  private Health.Builder checkWithin(Duration timeout) {
    FutureTask<@Nullable Health> check = new FutureTask<>(boots::health);
    Thread.ofVirtual().name("carpool-health").start(check);
    try {
      return copy(check.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS));
    } catch (TimeoutException _) {
      return Health.down().withDetail("error", "No answer within " + timeout.toMillis() + " ms");
    } catch (ExecutionException e) {
      return Health.down(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Health.unknown().withException(e);
    } finally {
      check.cancel(true);
    }
  }

  /** Boot's choice where the factory allows. It is a class apart since Reactor may be absent. */
  private static final class Reactive {
    static HealthIndicator check(ReactiveRedisConnectionFactory factory) {
      return new DataRedisReactiveHealthIndicator(factory).asHealthContributor();
    }
  }
}
