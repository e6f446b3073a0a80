package dev.carpool.cli.internal.doctor;

import dev.carpool.PoolConfig;
import dev.carpool.cli.internal.input.Quantities;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** The settings of the pool that the server is checked against; Carpool's defaults unless given. */
final class PoolSettings {
  @Option(
      names = {"--max-total", "--maxTotal"},
      paramLabel = "N",
      description = "The pool's maxTotal (default: ${DEFAULT-VALUE}).")
  int maxTotal = PoolConfig.defaults().maxTotal();

  @Option(
      names = "--instances",
      paramLabel = "N",
      description = "How many such pools are about to connect (default: ${DEFAULT-VALUE}).")
  int instances = 1;

  @Option(
      names = "--eviction-runs",
      paramLabel = "TIME",
      converter = TimeOrOff.class,
      description = "The pool's timeBetweenEvictionRuns, or off (default: 30s).")
  Duration timeBetweenEvictionRuns = PoolConfig.defaults().timeBetweenEvictionRuns();

  @Option(
      names = "--min-evictable-idle",
      paramLabel = "TIME",
      converter = TimeOrOff.class,
      description = "The pool's minEvictableIdle, or off (default: 60s).")
  Duration minEvictableIdle = PoolConfig.defaults().minEvictableIdle();

  @Option(names = "--no-test-while-idle", description = "The pool has testWhileIdle off.")
  boolean noTestWhileIdle;

  /** Each pool may open one socket beyond maxTotal, when all the others are pinned. */
  long sockets() {
    return instances * (maxTotal + 1L);
  }

  /** How long a socket can lie in the pool before it is either pinged or closed. */
  Duration longestSilence() {
    Duration untilVisited =
        noTestWhileIdle ? minEvictableIdle.plus(timeBetweenEvictionRuns) : timeBetweenEvictionRuns;
    return Collections.min(List.of(untilVisited, PoolConfig.defaults().maxLifetime()));
  }

  /** Commons Pool writes "off" as -1. */
  static final class TimeOrOff implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return text.strip().matches("(?i)off|never|forever|-1( *ms)?")
          ? PoolConfig.FOREVER
          : Quantities.duration(text);
    }
  }
}
