package dev.carpool.testing;

import java.util.BitSet;
import java.util.List;

/**
 * What one caller was told of its writes. Its nth write adds one to the nth byte of its own key, so
 * the servers show afterwards how often each write ran. It is for one thread at a time.
 */
public final class WriteLedger {
  /** Runs the write at the offset in its first argument, and returns its second. */
  public static final String SCRIPT =
      "redis.call('BITFIELD', KEYS[1], 'INCRBY', 'u8', ARGV[1], 1) return ARGV[2]";

  private final String key;
  private final BitSet acknowledged = new BitSet();
  private final BitSet notRun = new BitSet();
  private int writes;

  public WriteLedger(String key) {
    this.key = key;
  }

  /** Numbers a new write. Until more is known, it may run once or not at all. */
  public int next() {
    return writes++;
  }

  public void acknowledged(int write) {
    acknowledged.set(write);
  }

  public void notRun(int write) {
    notRun.set(write);
  }

  public int acknowledgedWrites() {
    return acknowledged.cardinality();
  }

  /** Throws an AssertionError unless each write ran as often as its caller was told. */
  public void audit(List<RedisServer> servers) {
    int[] runs = new int[writes];
    for (RedisServer server : servers) {
      String counts = server.command("GET", key);
      for (int n = 0; n < counts.length(); n++) {
        runs[n] += counts.charAt(n);
      }
    }
    for (int n = 0; n < writes; n++) {
      int least = acknowledged.get(n) ? 1 : 0;
      int most = notRun.get(n) ? 0 : 1;
      if (runs[n] < least || runs[n] > most) {
        throw new AssertionError(
            "Write %d on %s ran %d times, not %d to %d".formatted(n, key, runs[n], least, most));
      }
    }
  }
}
