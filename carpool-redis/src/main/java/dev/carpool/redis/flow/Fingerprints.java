package dev.carpool.redis.flow;

/**
 * A small set of hashes that never locks or allocates. It forgets old members when it is full, and
 * racing updates may be lost.
 */
final class Fingerprints {
  private static final int MASK = 255;
  private static final int PROBES = 4;

  // Members are stored with their lowest bit set, so 0 is a free slot.
  private final int[] slots = new int[MASK + 1];

  boolean contains(int hash) {
    return find(hash, hash | 1) >= 0;
  }

  void add(int hash) {
    if (!contains(hash)) {
      int free = find(hash, 0);
      slots[free >= 0 ? free : home(hash)] = hash | 1;
    }
  }

  void remove(int hash) {
    int slot = find(hash, hash | 1);
    if (slot >= 0) {
      slots[slot] = 0;
    }
  }

  private int find(int hash, int value) {
    for (int i = 0, home = home(hash); i < PROBES; i++) {
      int slot = (home + i) & MASK;
      if (slots[slot] == value) {
        return slot;
      }
    }
    return -1;
  }

  private static int home(int hash) {
    return hash >>> 24;
  }
}
