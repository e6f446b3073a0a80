package dev.carpool.bench.driver;

import dev.carpool.micrometer.CarpoolMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Carpool with its meters bound, scraped far more often than Prometheus would. */
public final class MeteredDriver implements Driver {

  private static final long SCRAPE_MILLIS = 250;

  private final Driver driver;
  private final CarpoolMetrics metrics = CarpoolMetrics.ofAllPools();
  private final ScheduledExecutorService scraper = Executors.newSingleThreadScheduledExecutor();
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final ScheduledFuture<?> scraping;

  public MeteredDriver(Driver driver) {
    this.driver = driver;
    metrics.bindTo(registry);
    scraping =
        scraper.scheduleAtFixedRate(registry::scrape, 0, SCRAPE_MILLIS, TimeUnit.MILLISECONDS);
  }

  @Override
  public @Nullable String get(String key) {
    return driver.get(key);
  }

  @Override
  public String set(String key, String value) {
    return driver.set(key, value);
  }

  @Override
  public void close() {
    if (scraping.isDone() || !registry.scrape().contains("carpool_")) {
      throw new IllegalStateException("No meters were being scraped");
    }
    scraper.shutdown();
    metrics.close();
    driver.close();
  }
}
