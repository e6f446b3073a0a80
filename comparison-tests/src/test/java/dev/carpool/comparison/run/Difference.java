package dev.carpool.comparison.run;

import dev.carpool.comparison.app.Stack;
import dev.carpool.comparison.run.Failure.Kind;
import dev.carpool.comparison.run.Judge.Ruling;
import java.util.Comparator;
import java.util.List;

/** The failures of one workload on Carpool that nothing excuses. */
record Difference(Stack stack, String workload, Ruling ruling, List<Failure> failures) {
  boolean isInSamePlaceAs(Difference other) {
    return stack == other.stack && workload.equals(other.workload);
  }

  /** Whether it holds a call or a message that may only be late. */
  boolean mayYetEnd() {
    return failures.stream()
        .map(Failure::kind)
        .anyMatch(kind -> kind == Kind.NEVER_RETURNED || kind == Kind.MESSAGE_LOST);
  }

  @Override
  public String toString() {
    Comparator<Failure> byStart = Comparator.comparingLong(failure -> failure.span().start());
    return "%s %s %s: %d failures, the last from %d ms. The first: %s"
        .formatted(
            ruling,
            stack,
            workload,
            failures.size(),
            failures.stream().max(byStart).orElseThrow().span().start(),
            failures.stream().min(byStart).orElseThrow());
  }
}
