package dev.carpool.comparison.run;

import dev.carpool.comparison.app.Settings;
import dev.carpool.comparison.app.Stack;
import java.util.function.Consumer;

/**
 * One kind of traffic, to be run in every application.
 *
 * @param listens whether it works only once it has heard a message
 * @param setUp prepares the data, starts any listener and says what to do at each tick
 */
public record Workload(
    String name, Effect effect, Need need, boolean listens, Consumer<Task> setUp) {

  /** What it would mean to send the workload's commands a second time. */
  public enum Effect {
    READ,
    /** Harmless, but what was published in between is gone. */
    SUBSCRIPTION,
    WRITE,
    TRANSACTION
  }

  /** What the workload needs beyond plain commands. */
  public enum Need {
    NOTHING,
    ONE_PRIMARY,
    SPRING,
    SPRING_AND_ONE_PRIMARY,
    REACTIVE_SPRING
  }

  boolean runsOn(Stack stack, Settings settings) {
    return switch (need) {
      case NOTHING -> true;
      case ONE_PRIMARY -> !settings.isCluster();
      case SPRING -> stack.isSpring();
      case SPRING_AND_ONE_PRIMARY -> stack.isSpring() && !settings.isCluster();
      case REACTIVE_SPRING -> stack.isSpring() && !stack.isJedis();
    };
  }
}
