package dev.carpool.internal;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
import dev.carpool.KeyedLifecycle;
import dev.carpool.Lifecycle;
import dev.carpool.PoolConfig;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The calls into the user's life cycle, with whatever they throw turned into a value. */
final class Calls<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);

  /** Why an object must go, and what was thrown, if anything. */
  record Fault(CloseReason reason, @Nullable Throwable cause) {}

  /** What a life cycle is asked once, and which of its hooks do anything. */
  record Traits(
      String objectName,
      boolean hasOwnTimeouts,
      boolean runsOnCaller,
      boolean activates,
      boolean passivates,
      boolean validates) {
    static Traits of(Lifecycle<?> lifecycle) {
      return new Traits(
          lifecycle.objectName(),
          lifecycle.hasOwnTimeouts(),
          lifecycle.runsOnCaller(),
          overrides(lifecycle, Lifecycle.class, "activate", Object.class),
          overrides(lifecycle, Lifecycle.class, "passivate", Object.class),
          overrides(lifecycle, Lifecycle.class, "validate", Object.class)
              || overrides(lifecycle, Lifecycle.class, "validate", Object.class, Duration.class));
    }

    static Traits of(KeyedLifecycle<?, ?> lifecycle) {
      return new Traits(
          lifecycle.objectName(),
          lifecycle.hasOwnTimeouts(),
          lifecycle.runsOnCaller(),
          overrides(lifecycle, KeyedLifecycle.class, "activate", Object.class, Object.class),
          overrides(lifecycle, KeyedLifecycle.class, "passivate", Object.class, Object.class),
          overrides(lifecycle, KeyedLifecycle.class, "validate", Object.class, Object.class)
              || overrides(
                  lifecycle,
                  KeyedLifecycle.class,
                  "validate",
                  Object.class,
                  Object.class,
                  Duration.class));
    }

    /** Tells whether testing an idle object runs any of the user's code. */
    boolean tests() {
      return activates || validates || passivates;
    }

    private static boolean overrides(
        Object lifecycle, Class<?> api, String method, Class<?>... parameters) {
      try {
        return lifecycle.getClass().getMethod(method, parameters).getDeclaringClass() != api;
      } catch (NoSuchMethodException hiddenByNativeImage) {
        return true;
      }
    }
  }

  private final String poolName;
  private final Lifecycle<T> lifecycle;
  private final Traits traits;
  final boolean keepsUntilReplaceable;
  private volatile Consumer<Throwable> listener;

  /** Whether a borrow runs any of the user's code. If not, it skips the CLAIMED phase. */
  volatile boolean onBorrow;

  /** Whether a return runs any of the user's code. If not, it skips the RETURNING phase. */
  volatile boolean onReturn;

  Calls(String poolName, Lifecycle<T> lifecycle, Traits traits, PoolConfig config) {
    this.poolName = poolName;
    this.lifecycle = lifecycle;
    this.traits = traits;
    this.keepsUntilReplaceable = lifecycle.keepsUntilReplaceable();
    configure(config);
  }

  void configure(PoolConfig config) {
    listener = config.swallowedExceptionListener();
    onBorrow = traits.activates() || config.testOnBorrow();
    onReturn = traits.passivates() || config.testOnReturn();
  }

  T create() throws Exception {
    return Objects.requireNonNull(lifecycle.create(), "The life cycle created null");
  }

  /** Makes and destroys an object that the pool does not count, and tells whether that worked. */
  boolean canCreate() {
    try {
      destroy(create(), CloseReason.SURPLUS);
      return true;
    } catch (Throwable e) {
      swallow(fault(CloseReason.SURPLUS, e).cause());
      return false;
    }
  }

  @Nullable Fault activate(T object) {
    try {
      lifecycle.activate(object);
      return null;
    } catch (Throwable e) {
      return fault(CloseReason.FAILED_ACTIVATION, e);
    }
  }

  @Nullable Fault validate(T object, long timeoutNanos, CloseReason ifInvalid) {
    try {
      boolean valid =
          traits.hasOwnTimeouts()
              ? lifecycle.validate(object)
              : lifecycle.validate(object, Duration.ofNanos(timeoutNanos));
      return valid ? null : new Fault(ifInvalid, null);
    } catch (Throwable e) {
      return fault(ifInvalid, e);
    }
  }

  @Nullable Fault passivate(T object) {
    try {
      lifecycle.passivate(object);
      return null;
    } catch (Throwable e) {
      return fault(CloseReason.FAILED_PASSIVATION, e);
    }
  }

  boolean wasUsedWithin(T object, Duration period) {
    try {
      return lifecycle.wasUsedWithin(object, period);
    } catch (Throwable e) {
      swallow(e);
      return false;
    }
  }

  void destroy(T object, CloseReason reason) {
    LOG.debug("Closing one {} of pool '{}': {}", traits.objectName(), poolName, reason);
    try {
      lifecycle.destroy(object, reason);
    } catch (Throwable e) {
      swallow(fault(reason, e).cause());
    }
  }

  /** Reports a failure that no caller will see. */
  void swallow(@Nullable Throwable failure) {
    if (failure == null) {
      return;
    }
    LOG.debug("A failure in pool '{}' reached no caller", poolName, failure);
    try {
      listener.accept(failure);
    } catch (Throwable e) {
      LOG.warn("The swallowedExceptionListener of pool '{}' failed", poolName, e);
    }
  }

  private static Fault fault(CloseReason reason, Throwable cause) {
    if (cause instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
    return new Fault(reason, cause);
  }
}
