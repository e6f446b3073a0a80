package dev.carpool.jedis.internal.facade;

import dev.carpool.PoolConfig;
import dev.carpool.commons.CommonsCarpool;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.pool2.impl.EvictionPolicy;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** The values that a Commons pool's setters last stored. */
record Stored<T>(
    int maxTotal,
    int maxIdle,
    int minIdle,
    Duration maxWait,
    boolean blockWhenExhausted,
    boolean lifo,
    boolean testOnCreate,
    boolean testOnBorrow,
    boolean testOnReturn,
    boolean testWhileIdle,
    Duration evictionPeriod,
    int testsPerRun,
    Duration idleLimit,
    Duration softIdleLimit,
    EvictionPolicy<T> evictionPolicy) {

  static <T> Stored<T> in(GenericObjectPool<T> shell) {
    return new Stored<>(
        shell.getMaxTotal(),
        shell.getMaxIdle(),
        shell.getMinIdle(),
        shell.getMaxWaitDuration(),
        shell.getBlockWhenExhausted(),
        shell.getLifo(),
        shell.getTestOnCreate(),
        shell.getTestOnBorrow(),
        shell.getTestOnReturn(),
        shell.getTestWhileIdle(),
        shell.getDurationBetweenEvictionRuns(),
        shell.getNumTestsPerEvictionRun(),
        shell.getMinEvictableIdleDuration(),
        shell.getSoftMinEvictableIdleDuration(),
        shell.getEvictionPolicy());
  }

  /** On every command's path, so it allocates nothing; a record's equals is slow to link, too. */
  boolean isStillIn(GenericObjectPool<?> shell) {
    return maxTotal == shell.getMaxTotal()
        && maxIdle == shell.getMaxIdle()
        && minIdle == shell.getMinIdle()
        && maxWait.equals(shell.getMaxWaitDuration())
        && blockWhenExhausted == shell.getBlockWhenExhausted()
        && lifo == shell.getLifo()
        && testOnCreate == shell.getTestOnCreate()
        && testOnBorrow == shell.getTestOnBorrow()
        && testOnReturn == shell.getTestOnReturn()
        && testWhileIdle == shell.getTestWhileIdle()
        && evictionPeriod.equals(shell.getDurationBetweenEvictionRuns())
        && testsPerRun == shell.getNumTestsPerEvictionRun()
        && idleLimit.equals(shell.getMinEvictableIdleDuration())
        && softIdleLimit.equals(shell.getSoftMinEvictableIdleDuration())
        && evictionPolicy.equals(shell.getEvictionPolicy());
  }

  /** Changes only what a setter has changed, so that changes made to the engine itself stay. */
  PoolConfig applyTo(PoolConfig current, Stored<?> was) {
    PoolConfig now = translated();
    PoolConfig before = was.translated();
    PoolConfig.Builder next = resized(current, was);
    if (!maxWait.equals(was.maxWait)) {
      next = maxWait.isNegative() ? next.unsetMaxWait() : next.maxWaitWhenExhausted(maxWait);
    }
    copy(before, now, PoolConfig::blockWhenExhausted, next::blockWhenExhausted);
    copy(before, now, PoolConfig::lifo, next::lifo);
    copy(before, now, PoolConfig::testOnCreate, next::testOnCreate);
    copy(before, now, PoolConfig::testOnBorrow, next::testOnBorrow);
    copy(before, now, PoolConfig::testOnReturn, next::testOnReturn);
    copy(before, now, PoolConfig::testWhileIdle, next::testWhileIdle);
    copy(before, now, PoolConfig::timeBetweenEvictionRuns, next::timeBetweenEvictionRuns);
    copy(before, now, PoolConfig::numTestsPerEvictionRun, next::numTestsPerEvictionRun);
    copy(before, now, PoolConfig::minEvictableIdle, next::minEvictableIdle);
    copy(before, now, PoolConfig::softMinEvictableIdle, next::softMinEvictableIdle);
    if (!evictionPolicy.equals(was.evictionPolicy)) {
      next.evictionPolicy(now.evictionPolicy());
    }
    return next.build();
  }

  private static <V> void copy(
      PoolConfig before, PoolConfig now, Function<PoolConfig, V> setting, Consumer<V> target) {
    if (!setting.apply(now).equals(setting.apply(before))) {
      target.accept(setting.apply(now));
    }
  }

  /** As in Commons Pool, the idle bounds give way to maxTotal; and a maxIdle left at it follows. */
  private PoolConfig.Builder resized(PoolConfig current, Stored<?> was) {
    int total = maxTotal != was.maxTotal ? maxTotal : current.maxTotal();
    int kept = current.maxIdle() == current.maxTotal() ? total : current.maxIdle();
    int most = maxIdle != was.maxIdle ? maxIdle : kept;
    int least = minIdle != was.minIdle ? Math.max(0, minIdle) : current.minIdle();
    return current.toBuilder()
        .maxTotal(total)
        .maxIdle(most)
        .minIdle(atMost(atMost(least, most), total));
  }

  private static int atMost(int value, int limit) {
    return limit < 0 ? value : Math.min(value, limit);
  }

  /** The sizes are left out, since they depend on the engine's present ones. */
  private PoolConfig translated() {
    GenericObjectPoolConfig<T> config = new GenericObjectPoolConfig<>();
    config.setBlockWhenExhausted(blockWhenExhausted);
    config.setLifo(lifo);
    config.setTestOnCreate(testOnCreate);
    config.setTestOnBorrow(testOnBorrow);
    config.setTestOnReturn(testOnReturn);
    config.setTestWhileIdle(testWhileIdle);
    config.setTimeBetweenEvictionRuns(evictionPeriod);
    config.setNumTestsPerEvictionRun(testsPerRun);
    config.setMinEvictableIdleDuration(idleLimit);
    config.setSoftMinEvictableIdleDuration(softIdleLimit);
    config.setEvictionPolicy(evictionPolicy);
    return CommonsCarpool.config(config);
  }
}
