package dev.carpool.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.Carpool;
import dev.carpool.KeyedCarpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.Sharing;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class CarpoolMetricsTest {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  private static Carpool<Object> pool(String name) {
    return Carpool.create(Object::new, PoolConfig.builder().name(name).maxTotal(2).build());
  }

  @Test
  void aScrapeShowsWhatHappened() throws Exception {
    try (Carpool<Object> pool = pool("orders");
        CarpoolMetrics metrics = CarpoolMetrics.of(pool)) {
      metrics.bindTo(registry);
      pool.reportSharing(() -> new Sharing(120, 10, 3, 1, 0, 4, 2));
      pool.borrow().invalidate();
      Lease<Object> first = pool.borrow();
      pool.borrow().holdIndefinitely();
      assertThatThrownBy(() -> pool.borrow(Duration.ofMillis(20)))
          .isInstanceOf(PoolException.class);
      first.close();

      assertThat(registry.scrape().lines())
          .contains(
              "carpool_active{pool=\"orders\"} 1.0",
              "carpool_idle{pool=\"orders\"} 1.0",
              "carpool_pending{pool=\"orders\"} 3.0",
              "carpool_pinned{pool=\"orders\"} 1.0",
              "carpool_max{pool=\"orders\"} 2.0",
              "carpool_timeouts_total{pool=\"orders\"} 5.0",
              "carpool_leaks_total{pool=\"orders\"} 2.0",
              "carpool_connects_total{pool=\"orders\"} 3.0",
              "carpool_closes_total{pool=\"orders\",reason=\"invalidated\"} 1.0",
              "carpool_commands_total{pool=\"orders\"} 120.0",
              "carpool_round_trips_total{pool=\"orders\"} 10.0",
              "carpool_commands_per_round_trip{pool=\"orders\"} 12.0",
              "carpool_wait_seconds_count{pool=\"orders\"} 3",
              "carpool_hold_seconds_count{pool=\"orders\"} 2");
      assertThat(registry.get("carpool.hold").functionTimer().totalTime(TimeUnit.MILLISECONDS))
          .isGreaterThanOrEqualTo(20);
    }
  }

  @Test
  void countsConnectFailures() {
    try (Carpool<Object> pool =
            Carpool.create(
                () -> {
                  throw new IOException("refused");
                },
                PoolConfig.defaults());
        CarpoolMetrics metrics = CarpoolMetrics.of(pool)) {
      metrics.bindTo(registry);
      assertThatThrownBy(pool::borrow).hasMessageContaining("refused");
      assertThat(registry.get("carpool.connect.failures").functionCounter().count()).isEqualTo(1);
    }
  }

  @Test
  void followsPoolsAsTheyComeAndGo() {
    Carpool<Object> early = pool("early");
    CarpoolMetrics metrics = CarpoolMetrics.ofAllPools();
    metrics.bindTo(registry);
    try (Carpool<Object> late = pool("late \"one\"\n1")) {
      assertThat(registry.scrape()).contains("pool=\"early\"", "pool=\"late \\\"one\\\"\\n1\"");
      early.close();
      assertThat(registry.get("carpool.idle").gauges())
          .extracting(gauge -> gauge.getId().getTag("pool"))
          .containsExactly(late.name());
      metrics.close();
      pool("after").close();
      assertThat(registry.getMeters()).isEmpty();
    }
  }

  @Test
  void aKeyedPoolHasOneSetOfMetersAndCountsByKeyOnRequest() {
    PoolConfig config = PoolConfig.builder().name("hosts").maxTotalAcrossKeys(10).build();
    KeyedCarpool<String, Object> pool = KeyedCarpool.create(_ -> new Object(), config);
    try (CarpoolMetrics metrics = CarpoolMetrics.ofAllPools();
        pool) {
      metrics.bindTo(registry);
      int meters = registry.getMeters().size();
      for (int key = 0; key < 100; key++) {
        pool.borrow("host" + key).close();
      }
      pool.borrow("eu.example.com").holdIndefinitely();
      assertThat(registry.getMeters()).hasSize(meters);

      CarpoolMetrics europe = CarpoolMetrics.ofKey(pool, "eu.example.com", "eu");
      europe.bindTo(registry);
      assertThat(registry.scrape().lines())
          .contains(
              "carpool_active{pool=\"hosts\"} 1.0",
              "carpool_max{pool=\"hosts\"} 10.0",
              "carpool_connects_total{pool=\"hosts\"} 101.0",
              "carpool_key_active{key=\"eu\",pool=\"hosts\"} 1.0",
              "carpool_key_idle{key=\"eu\",pool=\"hosts\"} 0.0");
      pool.close();
      assertThat(registry.getMeters()).isEmpty();
      europe.close();
    }
  }

  @Test
  void metersKeepNoDroppedPoolAndFollowTheNextOfItsName() {
    PoolConfig config = PoolConfig.builder().name("dropped").jmxEnabled(false).build();
    try (CarpoolMetrics metrics = CarpoolMetrics.ofAllPools()) {
      metrics.bindTo(registry);
      WeakReference<Object> dropped = new WeakReference<>(Carpool.create(Object::new, config));
      await()
          .until(() -> {
            System.gc();
            return dropped.refersTo(null);
          });
      try (Carpool<Object> next = Carpool.create(Object::new, config)) {
        next.addObject();
        assertThat(registry.get("carpool.idle").tag("pool", "dropped").gauge().value())
            .isEqualTo(1);
      }
    }
  }

  @Test
  void aBinderForOnePoolIgnoresOthers() {
    try (Carpool<Object> pool = pool("mine");
        Carpool<Object> other = pool("other");
        CarpoolMetrics metrics = CarpoolMetrics.of(pool)) {
      metrics.bindTo(registry);
      assertThat(registry.scrape()).contains("mine").doesNotContain(other.name());
    }
  }
}
