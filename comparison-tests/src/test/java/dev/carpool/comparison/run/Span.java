package dev.carpool.comparison.run;

import java.time.Duration;

/** A stretch of time, in milliseconds on the clock of a {@link Timeline}. */
record Span(long start, long end) {
  /** How long both last together; negative if they do not meet. */
  long overlap(Span other) {
    return Math.min(end, other.end) - Math.max(start, other.start);
  }

  boolean meets(Span other) {
    return overlap(other) >= 0;
  }

  Span extendedBy(Duration more) {
    return new Span(start, end + more.toMillis());
  }

  @Override
  public String toString() {
    return start + " to " + end + " ms";
  }
}
