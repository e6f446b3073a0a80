package dev.carpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class PoolConfigTest {
  static Stream<Arguments> refused() {
    return Stream.of(
        arguments("name", PoolConfig.builder().name(" ")),
        arguments("maxTotal", PoolConfig.builder().maxTotal(0)),
        arguments("maxTotalAcrossKeys", PoolConfig.builder().maxTotalAcrossKeys(0)),
        arguments("minIdle", PoolConfig.builder().minIdle(-1)),
        arguments("minIdle (9) must not exceed maxTotal (8)", PoolConfig.builder().minIdle(9)),
        arguments("maxIdle (2)", PoolConfig.builder().minIdle(3).maxIdle(2)),
        arguments("maxWait", PoolConfig.builder().maxWait(Duration.ofMillis(-1))),
        arguments(
            "validateAfterIdle", PoolConfig.builder().validateAfterIdle(Duration.ofMillis(-1))),
        arguments("maxLifetime", PoolConfig.builder().maxLifetime(Duration.ZERO)),
        arguments("createTimeout", PoolConfig.builder().createTimeout(Duration.ZERO)),
        arguments(
            "removeAbandonedOnMaintenance",
            PoolConfig.builder()
                .removeAbandonedOnMaintenance(true)
                .timeBetweenEvictionRuns(PoolConfig.FOREVER)));
  }

  @ParameterizedTest
  @MethodSource("refused")
  void refusesByName(String message, PoolConfig.Builder builder) {
    assertThatIllegalArgumentException().isThrownBy(builder::build).withMessageContaining(message);
  }

  @Test
  void derivedDefaultsFollowTheirSettingThroughACopy() {
    PoolConfig config =
        PoolConfig.defaults().toBuilder().maxTotal(20).maxWait(Duration.ofMinutes(1)).build();
    assertThat(config.maxIdle()).isEqualTo(20);
    assertThat(config.createTimeout()).isEqualTo(Duration.ofMinutes(1));
    assertThat(config.toBuilder().maxIdle(3).build().toBuilder().maxTotal(30).build().maxIdle())
        .isEqualTo(3);
  }

  @Test
  void aBuiltConfigIgnoresItsBuilder() {
    PoolConfig.Builder builder = PoolConfig.builder();
    PoolConfig config = builder.build();
    builder.maxTotal(1);
    config.toBuilder().maxTotal(2);
    assertThat(config.maxTotal()).isEqualTo(8);
  }

  @Test
  void anyHugeDurationMeansForever() {
    PoolConfig config = PoolConfig.builder().maxWait(ChronoUnit.FOREVER.getDuration()).build();
    assertThat(config.maxWait()).isEqualTo(PoolConfig.FOREVER);
    assertThat(2 * config.maxWaitNanos()).isPositive();
  }

  @Test
  void theDocumentedSettingsAndLiveChange() {
    PoolConfig config =
        PoolConfig.builder().name("orders").maxTotal(16).maxWait(Duration.ofMillis(500)).build();
    try (Carpool<Object> pool = Carpool.create(Object::new, config)) {
      pool.reconfigure(pool.config().toBuilder().maxTotal(32).build());
      assertThat(pool.config())
          .hasToString(
              "PoolConfig[name=orders, maxTotal=32, maxIdle=32, minIdle=0, maxWait=PT0.5S]");
    }
  }
}
