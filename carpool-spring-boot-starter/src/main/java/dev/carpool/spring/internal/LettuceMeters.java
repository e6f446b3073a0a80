package dev.carpool.spring.internal;

import dev.carpool.Sharing;
import dev.carpool.spring.CarpoolLettuceConnectionFactory;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.function.ToLongFunction;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Meters for Lettuce's traffic, most of which takes the shared connection and passes no pool. */
final class LettuceMeters implements MeterBinder {
  private final ObjectProvider<RedisConnectionFactory> factories;

  LettuceMeters(ObjectProvider<RedisConnectionFactory> factories) {
    this.factories = factories;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    counter(registry, "commands", "Commands sent", Sharing::commands);
    counter(registry, "flushes", "Writes to a socket that carried them", Sharing::roundTrips);
    counter(registry, "unsent", "Commands that timed out before being sent", Sharing::timeouts);
    Gauge.builder("carpool.lettuce.queued", this, meters -> meters.sum(Sharing::queued))
        .description("Commands waiting for a socket")
        .register(registry);
  }

  private void counter(
      MeterRegistry registry, String name, String meaning, ToLongFunction<Sharing> figure) {
    FunctionCounter.builder("carpool.lettuce." + name, this, meters -> meters.sum(figure))
        .description(meaning)
        .register(registry);
  }

  /** Looks the factories up late: Boot's needs the registry, for Lettuce's own observations. */
  private double sum(ToLongFunction<Sharing> figure) {
    return (double)
        factories.stream()
            .filter(CarpoolLettuceConnectionFactory.class::isInstance)
            .map(factory -> ((CarpoolLettuceConnectionFactory) factory).traffic())
            .mapToLong(figure)
            .sum();
  }
}
