package dev.carpool;

/**
 * A snapshot of one key of a {@link KeyedCarpool}.
 *
 * @param active the objects lent now
 * @param idle the objects not lent now
 * @param waiters the borrowers waiting now
 */
public record KeyCounts(int active, int idle, int waiters) {
  /** The counts of a key that the pool does not know. */
  public static final KeyCounts NONE = new KeyCounts(0, 0, 0);
}
