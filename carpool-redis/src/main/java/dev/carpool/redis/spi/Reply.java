package dev.carpool.redis.spi;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A server's reply in no driver's types, and the same over RESP2 and RESP3.
 *
 * @param text a string, or a number in decimal; null for anything else
 * @param items the elements of an array or a set, or a map's keys and values in turn
 * @param error the text of an error reply, without the leading minus sign
 */
public record Reply(@Nullable String text, List<Reply> items, @Nullable String error) {
  /** The nil reply. */
  public static final Reply NIL = new Reply(null, List.of(), null);

  /** Returns a string or a number. */
  public static Reply ofText(String text) {
    return new Reply(text, List.of(), null);
  }

  /** Returns an array, a set or a flattened map. */
  public static Reply ofItems(List<Reply> items) {
    return new Reply(null, items, null);
  }

  /** Returns an error reply. */
  public static Reply ofError(String error) {
    return new Reply(null, List.of(), error);
  }

  /** Returns an element, or {@link #NIL} if there are too few. */
  public Reply item(int index) {
    return index < items.size() ? items.get(index) : NIL;
  }
}
