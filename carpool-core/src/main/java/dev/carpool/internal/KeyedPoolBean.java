package dev.carpool.internal;

import dev.carpool.KeyCounts;
import dev.carpool.KeyedCarpoolMXBean;
import java.util.Map;

/** A keyed pool's MBean. */
final class KeyedPoolBean extends PoolBean implements KeyedCarpoolMXBean {
  private final KeyedEngine<?, ?> pool;

  KeyedPoolBean(KeyedEngine<?, ?> pool) {
    super(pool);
    this.pool = pool;
  }

  @Override
  public int getNumKeys() {
    return pool.keys.size();
  }

  @Override
  public int getMaxTotalAcrossKeys() {
    return pool.config().maxTotalAcrossKeys();
  }

  @Override
  public void resizeAcrossKeys(int maxTotalAcrossKeys) {
    pool.reconfigure(pool.config().toBuilder().maxTotalAcrossKeys(maxTotalAcrossKeys).build());
  }

  @Override
  public Map<String, KeyCounts> listCountsByKey() {
    return pool.countsByName();
  }
}
