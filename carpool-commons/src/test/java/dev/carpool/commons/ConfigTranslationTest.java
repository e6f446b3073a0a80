package dev.carpool.commons;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.carpool.EvictionPolicy.Candidate;
import dev.carpool.PoolConfig;
import java.time.Duration;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.EvictionConfig;
import org.apache.commons.pool2.impl.EvictionPolicy;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.junit.jupiter.api.Test;

public class ConfigTranslationTest {
  private final GenericObjectPoolConfig<Object> source = new GenericObjectPoolConfig<>();

  @Test
  void defaultsKeepTheirMeaning() {
    PoolConfig config = CommonsCarpool.config(source);
    assertThat(config.hasMaxWait()).isFalse();
    assertThat(config.timeBetweenEvictionRuns()).isEqualTo(PoolConfig.FOREVER);
    assertThat(config.softMinEvictableIdle()).isEqualTo(PoolConfig.FOREVER);
    assertThat(config.minEvictableIdle()).isEqualTo(Duration.ofMinutes(30));
    assertThat(config.testWhileIdle()).isFalse();
    assertThat(config.validateAfterIdle()).isEqualTo(PoolConfig.defaults().validateAfterIdle());
  }

  @Test
  void carriesSettingsOver() {
    source.setJmxNamePrefix("orders");
    source.setJmxEnabled(false);
    source.setMaxTotal(-1);
    source.setMaxIdle(20);
    source.setMinIdle(5);
    source.setFairness(true);
    source.setBlockWhenExhausted(false);
    source.setMaxWait(ofSeconds(7));
    source.setTimeBetweenEvictionRuns(ofSeconds(8));
    source.setMinEvictableIdleDuration(ofSeconds(9));
    source.setSoftMinEvictableIdleDuration(ofSeconds(10));
    source.setNumTestsPerEvictionRun(-2);
    assertThat(CommonsCarpool.config(source))
        .extracting(
            PoolConfig::name,
            PoolConfig::jmxEnabled,
            PoolConfig::maxTotal,
            PoolConfig::maxIdle,
            PoolConfig::minIdle,
            PoolConfig::fairness,
            PoolConfig::blockWhenExhausted,
            PoolConfig::maxWait,
            PoolConfig::timeBetweenEvictionRuns,
            PoolConfig::minEvictableIdle,
            PoolConfig::softMinEvictableIdle,
            PoolConfig::numTestsPerEvictionRun)
        .containsExactly(
            "orders",
            false,
            -1,
            20,
            5,
            true,
            false,
            ofSeconds(7),
            ofSeconds(8),
            ofSeconds(9),
            ofSeconds(10),
            -2);
  }

  @Test
  void minIdleIsLimitedAsInCommonsPool() {
    source.setMinIdle(50);
    assertThat(CommonsCarpool.config(source).minIdle()).isEqualTo(8);
    source.setMaxTotal(3);
    assertThat(CommonsCarpool.config(source).minIdle()).isEqualTo(3);
    source.setMinIdle(-1);
    assertThat(CommonsCarpool.config(source).minIdle()).isZero();
  }

  public static final class AfterAMinute implements EvictionPolicy<Object> {
    @Override
    public boolean evict(EvictionConfig config, PooledObject<Object> pooled, int idleCount) {
      return pooled.getIdleDuration().toMinutes() >= 1;
    }
  }

  @Test
  void loadsAPolicyByName() {
    source.setEvictionPolicyClassName(AfterAMinute.class.getName());
    PoolConfig config = CommonsCarpool.config(source);
    assertThat(
            config
                .evictionPolicy()
                .evict(new Candidate("x", ofSeconds(59), ofSeconds(99), 1), config))
        .isFalse();
    assertThat(
            config
                .evictionPolicy()
                .evict(new Candidate("x", ofSeconds(60), ofSeconds(99), 1), config))
        .isTrue();

    source.setEvictionPolicyClassName("java.lang.Object");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> CommonsCarpool.config(source))
        .withMessageContaining("evictionPolicyClassName");
  }
}
