package dev.carpool;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pool's settings. Immutable; contradictory or out-of-range values are refused when built. */
public final class PoolConfig {
  /** No deadline, or "off" for a period or an age. Any longer duration means the same. */
  public static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE / 4);

  private static final Duration LONGEST_STALL = Duration.ofSeconds(30);
  private static final Duration SHORTEST_DEFAULT_CREATE_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration LONGEST_DEFAULT_CREATE_TIMEOUT = Duration.ofMinutes(10);
  private static final PoolConfig DEFAULTS = builder().build();

  /** A private copy that nothing changes. */
  private final Builder values;

  /** Every borrow that misses the express lane reads it. */
  private final long maxWaitNanos;

  private PoolConfig(Builder values) {
    this.values = values;
    require(!name().isEmpty(), "name must not be blank");
    require(maxTotal() != 0, "maxTotal must not be 0; a negative value means no limit");
    require(
        maxTotalAcrossKeys() != 0,
        "maxTotalAcrossKeys must not be 0; a negative value means no limit");
    require(minIdle() >= 0, "minIdle must not be negative, but is " + minIdle());
    requireRoomForMinIdle("maxTotal", maxTotal());
    requireRoomForMinIdle("maxIdle", maxIdle());
    requireNotNegative("maxWait", maxWait());
    requireNotNegative("validateAfterIdle", validateAfterIdle());
    requirePositive("timeBetweenEvictionRuns", timeBetweenEvictionRuns());
    requirePositive("minEvictableIdle", minEvictableIdle());
    requirePositive("softMinEvictableIdle", softMinEvictableIdle());
    requirePositive("maxLifetime", maxLifetime());
    requirePositive("createTimeout", createTimeout());
    requirePositive("lifecycleTimeout", lifecycleTimeout());
    requirePositive("abandonedTimeout", abandonedTimeout());
    require(
        !removeAbandonedOnMaintenance() || !timeBetweenEvictionRuns().equals(FOREVER),
        "removeAbandonedOnMaintenance needs eviction runs, but timeBetweenEvictionRuns is off");
    maxWaitNanos = maxWait().toNanos();
  }

  /** Returns a builder that holds the defaults. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the default settings. */
  public static PoolConfig defaults() {
    return DEFAULTS;
  }

  /** Returns a builder that holds these settings. */
  public Builder toBuilder() {
    return values.copy();
  }

  /** Returns {@link #maxWait} in a range that is safe to add to {@link System#nanoTime}. */
  public long maxWaitNanos() {
    return maxWaitNanos;
  }

  /** See {@link Builder#name}. */
  public String name() {
    return values.name;
  }

  /** See {@link Builder#maxTotal}. */
  public int maxTotal() {
    return values.maxTotal;
  }

  /** See {@link Builder#maxTotalAcrossKeys}. */
  public int maxTotalAcrossKeys() {
    return values.maxTotalAcrossKeys;
  }

  /** See {@link Builder#suspended}. */
  public boolean suspended() {
    return values.suspended;
  }

  /** See {@link Builder#maxIdle}. */
  public int maxIdle() {
    return values.maxIdle == null ? values.maxTotal : values.maxIdle;
  }

  /** See {@link Builder#minIdle}. */
  public int minIdle() {
    return values.minIdle;
  }

  /** See {@link Builder#blockWhenExhausted}. */
  public boolean blockWhenExhausted() {
    return values.blockWhenExhausted;
  }

  /**
   * See {@link Builder#maxWait}. Unless {@link #hasMaxWait}, this is 30 s and no deadline: it is
   * how long a borrower waits while the pool does not move.
   */
  public Duration maxWait() {
    return values.maxWait == null ? LONGEST_STALL : values.maxWait;
  }

  /** Tells whether a {@code maxWait} was set; see {@link Builder#unsetMaxWait}. */
  public boolean hasMaxWait() {
    return values.maxWait != null;
  }

  /**
   * Tells whether {@code maxWait} also bounds a borrower's own creation and validation, as it does
   * when set with {@link Builder#maxWait}.
   */
  public boolean maxWaitCoversCreation() {
    return values.maxWaitCoversCreation;
  }

  /** See {@link Builder#lifo}. */
  public boolean lifo() {
    return values.lifo;
  }

  /** See {@link Builder#fairness}. */
  public boolean fairness() {
    return values.fairness;
  }

  /** See {@link Builder#testOnCreate}. */
  public boolean testOnCreate() {
    return values.testOnCreate;
  }

  /** See {@link Builder#testOnBorrow}. */
  public boolean testOnBorrow() {
    return values.testOnBorrow;
  }

  /** See {@link Builder#testOnReturn}. */
  public boolean testOnReturn() {
    return values.testOnReturn;
  }

  /** See {@link Builder#testWhileIdle}. */
  public boolean testWhileIdle() {
    return values.testWhileIdle;
  }

  /** See {@link Builder#validateAfterIdle}. */
  public Duration validateAfterIdle() {
    return values.validateAfterIdle;
  }

  /** See {@link Builder#timeBetweenEvictionRuns}. */
  public Duration timeBetweenEvictionRuns() {
    return values.timeBetweenEvictionRuns;
  }

  /** See {@link Builder#numTestsPerEvictionRun}. */
  public int numTestsPerEvictionRun() {
    return values.numTestsPerEvictionRun;
  }

  /** See {@link Builder#minEvictableIdle}. */
  public Duration minEvictableIdle() {
    return values.minEvictableIdle;
  }

  /** See {@link Builder#softMinEvictableIdle}. */
  public Duration softMinEvictableIdle() {
    return values.softMinEvictableIdle;
  }

  /** See {@link Builder#evictionPolicy}. */
  public EvictionPolicy evictionPolicy() {
    return values.evictionPolicy;
  }

  /** See {@link Builder#maxLifetime}. */
  public Duration maxLifetime() {
    return values.maxLifetime;
  }

  /** See {@link Builder#createTimeout}. */
  public Duration createTimeout() {
    return values.createTimeout == null ? defaultCreateTimeout() : values.createTimeout;
  }

  /** Tells whether a {@code createTimeout} was set. */
  public boolean hasCreateTimeout() {
    return values.createTimeout != null;
  }

  /** See {@link Builder#failFast}. */
  public boolean failFast() {
    return values.failFast;
  }

  /** See {@link Builder#lifecycleTimeout}. */
  public Duration lifecycleTimeout() {
    return values.lifecycleTimeout;
  }

  /** See {@link Builder#abandonedTimeout}. */
  public Duration abandonedTimeout() {
    return values.abandonedTimeout;
  }

  /** See {@link Builder#logAbandoned}. */
  public boolean logAbandoned() {
    return values.logAbandoned;
  }

  /** See {@link Builder#traceBorrows}. */
  public boolean traceBorrows() {
    return values.traceBorrows;
  }

  /** See {@link Builder#removeAbandonedOnBorrow}. */
  public boolean removeAbandonedOnBorrow() {
    return values.removeAbandonedOnBorrow;
  }

  /** See {@link Builder#removeAbandonedOnMaintenance}. */
  public boolean removeAbandonedOnMaintenance() {
    return values.removeAbandonedOnMaintenance;
  }

  /** See {@link Builder#leakListener}. */
  public Consumer<Holder> leakListener() {
    return values.leakListener;
  }

  /** See {@link Builder#swallowedExceptionListener}. */
  public Consumer<Throwable> swallowedExceptionListener() {
    return values.swallowedExceptionListener;
  }

  /** See {@link Builder#jmxEnabled}. */
  public boolean jmxEnabled() {
    return values.jmxEnabled;
  }

  @Override
  public String toString() {
    return "PoolConfig[name=%s, maxTotal=%d, maxIdle=%d, minIdle=%d, maxWait=%s]"
        .formatted(
            name(),
            maxTotal(),
            maxIdle(),
            minIdle(),
            !hasMaxWait() ? "unset" : maxWait().equals(FOREVER) ? "for ever" : maxWait());
  }

  private Duration defaultCreateTimeout() {
    if (maxWait().compareTo(SHORTEST_DEFAULT_CREATE_TIMEOUT) < 0) {
      return SHORTEST_DEFAULT_CREATE_TIMEOUT;
    }
    return maxWait().compareTo(LONGEST_DEFAULT_CREATE_TIMEOUT) < 0
        ? maxWait()
        : LONGEST_DEFAULT_CREATE_TIMEOUT;
  }

  private void requireRoomForMinIdle(String setting, int limit) {
    require(
        limit < 0 || minIdle() <= limit,
        "minIdle (" + minIdle() + ") must not exceed " + setting + " (" + limit + ")");
  }

  private static void requireNotNegative(String setting, Duration value) {
    require(
        !value.isNegative(),
        setting + " must not be negative, but is " + value + "; PoolConfig.FOREVER means no limit");
  }

  private static void requirePositive(String setting, Duration value) {
    require(
        value.compareTo(Duration.ZERO) > 0,
        setting + " must be positive, but is " + value + "; PoolConfig.FOREVER turns it off");
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }

  /** Collects settings; {@link #build} checks them together. */
  public static final class Builder implements Cloneable {
    private String name = "pool";
    private int maxTotal = 8;
    private int maxTotalAcrossKeys = -1;
    private boolean suspended;
    private @Nullable Integer maxIdle;
    private int minIdle;
    private boolean blockWhenExhausted = true;
    private @Nullable Duration maxWait;
    private boolean maxWaitCoversCreation;
    private boolean lifo = true;
    private boolean fairness;
    private boolean testOnCreate;
    private boolean testOnBorrow;
    private boolean testOnReturn;
    private boolean testWhileIdle = true;
    private Duration validateAfterIdle = Duration.ofMillis(500);
    private Duration timeBetweenEvictionRuns = Duration.ofSeconds(30);
    private int numTestsPerEvictionRun = -1;
    private Duration minEvictableIdle = Duration.ofSeconds(60);
    private Duration softMinEvictableIdle = FOREVER;
    private EvictionPolicy evictionPolicy = EvictionPolicy.BY_IDLE_TIME;
    private Duration maxLifetime = Duration.ofMinutes(30);
    private @Nullable Duration createTimeout;
    private boolean failFast;
    private Duration lifecycleTimeout = Duration.ofSeconds(5);
    private Duration abandonedTimeout = Duration.ofMinutes(5);
    private boolean logAbandoned = true;
    private boolean traceBorrows;
    private boolean removeAbandonedOnBorrow;
    private boolean removeAbandonedOnMaintenance;
    private Consumer<Holder> leakListener = holder -> {};
    private Consumer<Throwable> swallowedExceptionListener = failure -> {};
    private boolean jmxEnabled = true;

    private Builder() {}

    /**
     * The name in messages, thread names, JMX and meters; a number is added if it is taken.
     * Default: {@code pool}.
     */
    public Builder name(String value) {
      name = requireNonNull(value, "name").strip();
      return this;
    }

    /**
     * The most objects that exist at once, for each key in a keyed pool; negative for no limit.
     * Default: 8.
     */
    public Builder maxTotal(int value) {
      maxTotal = value;
      return this;
    }

    /**
     * The most objects of all keys together in a {@link KeyedCarpool}; negative for no limit. A
     * plain pool ignores it. Default: no limit.
     */
    public Builder maxTotalAcrossKeys(int value) {
      maxTotalAcrossKeys = value;
      return this;
    }

    /**
     * Whether the pool keeps and makes no object, so that borrowers find it exhausted. Default:
     * false.
     */
    public Builder suspended(boolean value) {
      suspended = value;
      return this;
    }

    /**
     * The most idle objects to keep; a surplus goes once unused for a second. Negative for no
     * limit. Default: {@code maxTotal}.
     */
    public Builder maxIdle(int value) {
      maxIdle = value;
      return this;
    }

    /** The idle objects to make at the start and keep ready. Default: 0. */
    public Builder minIdle(int value) {
      minIdle = value;
      return this;
    }

    /** Whether a borrower waits for an object that someone else holds. Default: true. */
    public Builder blockWhenExhausted(boolean value) {
      blockWhenExhausted = value;
      return this;
    }

    /**
     * The deadline of a borrow, creation and validation included. Zero waits only for the
     * borrower's own creation. Default: {@linkplain #unsetMaxWait unset}.
     */
    public Builder maxWait(Duration value) {
      maxWait = capped(value, "maxWait");
      maxWaitCoversCreation = true;
      return this;
    }

    /**
     * Sets {@code maxWait} with Commons Pool's meaning: it bounds only the wait for an object that
     * someone else holds. A borrower for whom a creation or a validation runs waits for its end.
     */
    public Builder maxWaitWhenExhausted(Duration value) {
      maxWait = capped(value, "maxWait");
      maxWaitCoversCreation = false;
      return this;
    }

    /**
     * Restores the default: a borrower waits as long as the pool moves, which is while loans come
     * back or a holder is {@linkplain Lease#blockFor in a blocking call that will end}. It fails
     * after 30 s without that, unless a creation or a validation is running for it.
     */
    public Builder unsetMaxWait() {
      maxWait = null;
      maxWaitCoversCreation = false;
      return this;
    }

    /** Whether the object returned last is lent first. Default: true. */
    public Builder lifo(boolean value) {
      lifo = value;
      return this;
    }

    /**
     * Whether borrowers are served strictly in order. No waiter starves either way. Default: false.
     */
    public Builder fairness(boolean value) {
      fairness = value;
      return this;
    }

    /** Whether a new object is validated. Default: false. */
    public Builder testOnCreate(boolean value) {
      testOnCreate = value;
      return this;
    }

    /** Whether every borrower validates its object. Default: false. */
    public Builder testOnBorrow(boolean value) {
      testOnBorrow = value;
      return this;
    }

    /** Whether every returned object is validated. Default: false. */
    public Builder testOnReturn(boolean value) {
      testOnReturn = value;
      return this;
    }

    /** Whether eviction runs validate idle objects. Default: true. */
    public Builder testWhileIdle(boolean value) {
      testWhileIdle = value;
      return this;
    }

    /**
     * How long an idle object is trusted without validation. {@link PoolConfig#FOREVER} also stops
     * one failed validation from making the other objects suspect. Default: 500 ms.
     */
    public Builder validateAfterIdle(Duration value) {
      validateAfterIdle = capped(value, "validateAfterIdle");
      return this;
    }

    /** The pause between eviction runs. Default: 30 s. */
    public Builder timeBetweenEvictionRuns(Duration value) {
      timeBetweenEvictionRuns = capped(value, "timeBetweenEvictionRuns");
      return this;
    }

    /** How many idle objects a run examines; {@code -n} means one in {@code n}. Default: all. */
    public Builder numTestsPerEvictionRun(int value) {
      numTestsPerEvictionRun = value;
      return this;
    }

    /** The idle time after which a run evicts an object, down to {@code minIdle}. Default: 60 s. */
    public Builder minEvictableIdle(Duration value) {
      minEvictableIdle = capped(value, "minEvictableIdle");
      return this;
    }

    /** A second such idle time, as in Commons Pool; the shorter one applies. Default: off. */
    public Builder softMinEvictableIdle(Duration value) {
      softMinEvictableIdle = capped(value, "softMinEvictableIdle");
      return this;
    }

    /** What decides on eviction. Default: {@link EvictionPolicy#BY_IDLE_TIME}. */
    public Builder evictionPolicy(EvictionPolicy value) {
      evictionPolicy = requireNonNull(value, "evictionPolicy");
      return this;
    }

    /**
     * The age, less up to a tenth of jitter, from which an object is not lent again. Default: 30
     * min.
     */
    public Builder maxLifetime(Duration value) {
      maxLifetime = capped(value, "maxLifetime");
      return this;
    }

    /**
     * How long a creation may take before it is interrupted and counts as failed. Default: {@code
     * maxWait}, but from 10 s to 10 min; none if the life cycle {@linkplain
     * Lifecycle#hasOwnTimeouts has its own}.
     */
    public Builder createTimeout(Duration value) {
      createTimeout = capped(value, "createTimeout");
      return this;
    }

    /**
     * Whether each failed creation fails one borrower at once and the next borrower tries again
     * with no back-off. Default: false.
     */
    public Builder failFast(boolean value) {
      failFast = value;
      return this;
    }

    /**
     * How long any other life-cycle method may take before its object is given up. Default: 5 s.
     */
    public Builder lifecycleTimeout(Duration value) {
      lifecycleTimeout = capped(value, "lifecycleTimeout");
      return this;
    }

    /** How long a lease may go unused before it is reported as a leak. Default: 5 min. */
    public Builder abandonedTimeout(Duration value) {
      abandonedTimeout = capped(value, "abandonedTimeout");
      return this;
    }

    /** Whether leaks are logged. Default: true. */
    public Builder logAbandoned(boolean value) {
      logAbandoned = value;
      return this;
    }

    /** Whether each borrow records its stack trace for leak reports. Default: false. */
    public Builder traceBorrows(boolean value) {
      traceBorrows = value;
      return this;
    }

    /** Whether a borrow from a nearly exhausted pool destroys leaked objects. Default: false. */
    public Builder removeAbandonedOnBorrow(boolean value) {
      removeAbandonedOnBorrow = value;
      return this;
    }

    /** Whether eviction runs destroy leaked objects. Default: false. */
    public Builder removeAbandonedOnMaintenance(boolean value) {
      removeAbandonedOnMaintenance = value;
      return this;
    }

    /** What is told of each leak, once. Default: nothing. */
    public Builder leakListener(Consumer<Holder> value) {
      leakListener = requireNonNull(value, "leakListener");
      return this;
    }

    /** What is told of life-cycle failures that reach no caller. Default: nothing. */
    public Builder swallowedExceptionListener(Consumer<Throwable> value) {
      swallowedExceptionListener = requireNonNull(value, "swallowedExceptionListener");
      return this;
    }

    /** Whether the pool registers an MBean. Default: true. */
    public Builder jmxEnabled(boolean value) {
      jmxEnabled = value;
      return this;
    }

    /**
     * Returns the settings.
     *
     * @throws IllegalArgumentException naming a setting that is out of range or contradicts another
     */
    public PoolConfig build() {
      return new PoolConfig(copy());
    }

    private Builder copy() {
      try {
        return (Builder) clone();
      } catch (CloneNotSupportedException e) {
        throw new AssertionError(e);
      }
    }

    private static Duration capped(Duration value, String setting) {
      return requireNonNull(value, setting).compareTo(FOREVER) > 0 ? FOREVER : value;
    }
  }
}
