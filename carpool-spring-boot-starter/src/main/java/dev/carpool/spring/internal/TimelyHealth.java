package dev.carpool.spring.internal;

import dev.carpool.Carpool;
import dev.carpool.PoolStats;
import dev.carpool.spring.CarpoolConnectionFactory;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.springframework.boot.data.redis.health.DataRedisHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Boot's Redis health check, given a deadline of its own and the state of the pools. */
final class TimelyHealth implements HealthIndicator {
  // A check that has timed out may hold its thread until the driver's own timeout.
  private static final int MOST_THREADS = 4;

  private final RedisConnectionFactory factory;
  private final HealthIndicator boots;
  private final Duration timeout;
  private final ThreadPoolExecutor threads;

  TimelyHealth(RedisConnectionFactory factory, Duration timeout) {
    this.factory = factory;
    this.boots = new DataRedisHealthIndicator(factory);
    this.timeout = timeout;
    CustomizableThreadFactory daemons = new CustomizableThreadFactory("carpool-health-");
    daemons.setDaemon(true);
    // A thread ends with its check, so there is nothing to shut down.
    this.threads =
        new ThreadPoolExecutor(
            MOST_THREADS,
            MOST_THREADS,
            1,
            TimeUnit.MILLISECONDS,
            new LinkedBlockingQueue<>(),
            daemons);
    threads.allowCoreThreadTimeOut(true);
  }

  @Override
  public Health health() {
    Health.Builder health = check();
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

  private Health.Builder check() {
    FutureTask<Health> check = new FutureTask<>(boots::health);
    threads.execute(check);
    try {
      Health found = check.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
      return Health.status(found.getStatus()).withDetails(found.getDetails());
    } catch (TimeoutException e) {
      return Health.down().withDetail("error", "No answer within " + timeout.toMillis() + " ms");
    } catch (ExecutionException e) {
      return Health.down(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Health.unknown().withException(e);
    } finally {
      check.cancel(true);
      threads.remove(check);
    }
  }
}
