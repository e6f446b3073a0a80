package dev.carpool.micrometer;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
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

/** The meters of one pool. */
final class PoolMeters {
  private final Carpool<?> pool;
  private final MeterRegistry registry;
  private final Tags tags;
  private final List<Meter> meters = new ArrayList<>();

  PoolMeters(Carpool<?> pool, MeterRegistry registry) {
    this.pool = pool;
    this.registry = registry;
    tags = Tags.of("pool", pool.name());
  }

  List<Meter> register() {
    gauge("active", "Objects lent now", p -> p.stats().active());
    gauge("idle", "Objects not lent now", p -> p.stats().idle());
    gauge("pending", "Borrowers and commands waiting now", p -> p.stats().pending());
    gauge("pinned", "Sockets pinned to one caller now", p -> p.stats().sharing().pinned());
    gauge("max", "The setting maxTotal", p -> p.config().maxTotal());
    gauge("advised", "The size that recent traffic calls for", p -> p.sizingAdvice().maxTotal());
    gauge(
        "commands.per.round.trip",
        "Mean commands in a round trip",
        p -> p.stats().sharing().commandsPerRoundTrip());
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
    for (CloseReason reason : CloseReason.values()) {
      Tags withReason = tags.and("reason", reason.name().toLowerCase(Locale.ROOT));
      counter("closes", "Objects destroyed", withReason, stats -> stats.destroyed(reason));
    }
    return meters;
  }

  private void gauge(String name, String description, ToDoubleFunction<Carpool<?>> value) {
    meters.add(
        Gauge.builder("carpool." + name, pool, value)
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
