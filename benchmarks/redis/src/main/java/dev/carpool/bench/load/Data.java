package dev.carpool.bench.load;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keys whose values all differ and never change, so that every reply can be checked. */
record Data(List<String> keys, List<String> values) {

  static final int SMALL_VALUE = 64;
  private static final int USUAL_KEYS = 1024;
  private static final int MOST_BYTES = 64 << 20;

  /** A thousand keys, or fewer if the values are large. */
  static Data ofSize(int valueBytes) {
    return of(Math.max(2, Math.min(USUAL_KEYS, MOST_BYTES / valueBytes)), valueBytes);
  }

  static Data of(int count, int valueBytes) {
    return new Data(
        IntStream.range(0, count).mapToObj(i -> "key:" + i).toList(),
        IntStream.range(0, count)
            .mapToObj(i -> (i + ".".repeat(valueBytes)).substring(0, valueBytes))
            .toList());
  }

  /** The same values, under keys that a cluster keeps in one slot. */
  Data inOneSlot() {
    return new Data(keys.stream().map(key -> key + "{0}").toList(), values);
  }

  int pick(SplittableRandom random) {
    return random.nextInt(keys.size());
  }

  /** The keys from {@code first} on, going round as often as it takes. */
  String[] keys(int first, int count) {
    String[] run = new String[count];
    for (int i = 0, index = first; i < count; i++, index = next(index)) {
      run[i] = keys.get(index);
    }
    return run;
  }

  Map<String, String> asMap() {
    Map<String, String> map = new HashMap<>();
    for (int i = 0; i < keys.size(); i++) {
      map.put(keys.get(i), values.get(i));
    }
    return map;
  }

  /** Checks the replies to {@link #keys(int, int)}. */
  void check(int first, int count, List<?> replies) {
    expect(count, replies.size());
    int index = first;
    for (Object reply : replies) {
      expect(values.get(index), reply);
      index = next(index);
    }
  }

  private int next(int index) {
    return index + 1 == keys.size() ? 0 : index + 1;
  }

  static void expect(Object expected, @Nullable Object reply) {
    if (!expected.equals(reply)) {
      throw new IllegalStateException(
          "Wrong reply: expected %.80s but got %.80s".formatted(expected, reply));
    }
  }
}
