package dev.carpool;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A loan in progress.
 *
 * @param borrower the name and id of the thread that borrowed
 * @param age the time since the borrow
 * @param unused the time since the borrow or the last {@link Lease#touch}
 * @param indefinite whether {@link Lease#holdIndefinitely} was called
 * @param trace where it was borrowed, if {@code traceBorrows} is on
 */
public record Holder(
    String borrower, Duration age, Duration unused, boolean indefinite, @Nullable Throwable trace) {
  @Override
  public String toString() {
    return borrower + " for " + age.toMillis() + " ms" + (indefinite ? " (indefinitely)" : "");
  }
}
