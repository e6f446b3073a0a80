package dev.carpool;

import java.util.Map;

/**
 * A keyed pool's MBean, {@code dev.carpool:type=KeyedPool,name=<name>}. Counts cover all keys;
 * {@code MaxTotal}, {@code MaxIdle}, {@code MinIdle} and {@code resize} are for each key.
 */
public interface KeyedCarpoolMXBean extends ManagedPoolMXBean {
  /** The keys in the pool now. */
  int getNumKeys();

  /** The setting. */
  int getMaxTotalAcrossKeys();

  /** Sets maxTotalAcrossKeys. */
  void resizeAcrossKeys(int maxTotalAcrossKeys);

  /**
   * Lists each key's counts under its {@link KeyedLifecycle#keyName}, or else its {@code toString}.
   * It is an operation, so that a collector that reads every attribute does not list the keys.
   */
  Map<String, KeyCounts> listCountsByKey();
}
