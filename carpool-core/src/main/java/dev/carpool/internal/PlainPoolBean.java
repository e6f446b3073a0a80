package dev.carpool.internal;

import dev.carpool.Carpool;
import dev.carpool.CarpoolMXBean;

/** A plain pool's MBean. */
final class PlainPoolBean extends PoolBean implements CarpoolMXBean {
  private final Carpool<?> pool;

  PlainPoolBean(Carpool<?> pool) {
    super(pool);
    this.pool = pool;
  }

  @Override
  public int getNumQueuedCommands() {
    return pool.stats().sharing().queued();
  }

  @Override
  public int getNumPinned() {
    return pool.stats().sharing().pinned();
  }

  @Override
  public double getCommandsPerRoundTrip() {
    return pool.stats().sharing().commandsPerRoundTrip();
  }

  @Override
  public int getAdvisedMaxTotal() {
    return pool.sizingAdvice().maxTotal();
  }

  @Override
  public String getSizingAdvice() {
    return pool.sizingAdvice().reason();
  }
}
