package dev.carpool;

/** A plain pool's MBean, {@code dev.carpool:type=Pool,name=<name>}. */
public interface CarpoolMXBean extends ManagedPoolMXBean {
  /** The commands waiting for a shared socket. */
  int getNumQueuedCommands();

  /** The sockets pinned to one caller. */
  int getNumPinned();

  /** The mean number of commands in a round trip. */
  double getCommandsPerRoundTrip();

  /** The size that recent traffic calls for. */
  int getAdvisedMaxTotal();

  /** The reason for that size. */
  String getSizingAdvice();
}
