package dev.carpool.micrometer;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
import dev.carpool.KeyedCarpool;
import dev.carpool.ManagedPool;
import dev.carpool.PoolStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/** The meters of one pool. They hold it weakly. */
final class PoolMeters {
  private static final String MAX = "The limit on objects; negative for none";

  private final ManagedPool pool;
  private final MeterRegistry registry;
  private final Tags tags;
  private final List<Meter> meters = new ArrayList<>();

  private PoolMeters(ManagedPool pool, MeterRegistry registry, Tags moreTags) {
    this.pool = pool;
    this.registry = registry;
    tags = moreTags.and("pool", pool.name());
  }

  static List<Meter> ofPool(ManagedPool pool, MeterRegistry registry) {
    PoolMeters all = new PoolMeters(pool, registry, Tags.empty());
    all.registerCommon();
    if (pool instanceof Carpool<?> plain) {
      all.registerPlain(plain);
    } else {
      all.gauge("max", MAX, pool, p -> p.config().maxTotalAcrossKeys());
    }
    return all.meters;
  }

  static <K> List<Meter> ofKey(KeyedCarpool<K, ?> pool, K key, String tag, MeterRegistry registry) {
    PoolMeters one = new PoolMeters(pool, registry, Tags.of("key", tag));
    one.gauge("key.active", "Objects of a key lent now", pool, p -> p.counts(key).active());
    one.gauge("key.idle", "Objects of a key not lent now", pool, p -> p.counts(key).idle());
    one.gauge("key.pending", "Borrowers of a key waiting now", pool, p -> p.counts(key).waiters());
    return one.meters;
  }

  private void registerPlain(Carpool<?> plain) {
    gauge("max", MAX, plain, p -> p.config().maxTotal());
    gauge(
        "advised",
        "The size that recent traffic calls for",
        plain,
        p -> p.sizingAdvice().maxTotal());
    gauge("pinned", "Sockets pinned to one caller now", plain, p -> p.stats().sharing().pinned());
    gauge(
        "commands.per.round.trip",
        "Mean commands in a round trip",
        plain,
        p -> p.stats().sharing().commandsPerRoundTrip());
    counter(
        "commands",
        "Commands sent by a pool that batches",
        tags,
        stats -> stats.sharing().commands());
    counter(
        "round.trips",
        "Round trips that carried them",
        tags,
        stats -> stats.sharing().roundTrips());
  }

  private void registerCommon() {
    gauge("active", "Objects lent now", pool, p -> p.stats().active());
    gauge("idle", "Objects not lent now", pool, p -> p.stats().idle());
    gauge("pending", "Borrowers and commands waiting now", pool, p -> p.stats().pending());
    timer("wait", "Waits of successful borrowers", PoolStats::borrowed, PoolStats::waitTime);
    timer("hold", "Loans that have ended", PoolStats::ended, PoolStats::holdTime);
    counter(
        "timeouts",
        "Borrows and commands that timed out or were refused",
        tags,
        PoolStats::timeouts);
    counter("connects", "Objects made", tags, PoolStats::created);
    counter("connect.failures", "Creations that failed", tags, PoolStats::createFailures);
    counter("leaks", "Leaks found", tags, PoolStats::leaks);
    for (CloseReason reason : CloseReason.values()) {
      Tags withReason = tags.and("reason", reason.name().toLowerCase(Locale.ROOT));
      counter("closes", "Objects destroyed", withReason, stats -> stats.destroyed(reason));
    }
  }

  private <P> void gauge(String name, String description, P source, ToDoubleFunction<P> value) {
    meters.add(
        Gauge.builder("carpool." + name, source, value)
            .description(description)
            .tags(tags)
            .register(registry));
  }

  private void counter(
      String name, String description, Tags allTags, ToLongFunction<PoolStats> count) {
    meters.add(
        FunctionCounter.builder("carpool." + name, pool, p -> (double) count.applyAsLong(p.stats()))
            .description(description)
            .tags(allTags)
            .register(registry));
  }

  private void timer(
      String name,
      String description,
      ToLongFunction<PoolStats> count,
      Function<PoolStats, Duration> total) {
    meters.add(
        FunctionTimer.builder(
                "carpool." + name,
                pool,
                p -> count.applyAsLong(p.stats()),
                p -> seconds(total.apply(p.stats())),
                SECONDS)
            .description(description)
            .tags(tags)
            .register(registry));
  }

  private static double seconds(Duration duration) {
    return duration.getSeconds() + duration.getNano() / 1e9;
  }
}
