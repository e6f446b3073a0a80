package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.flow.WriteRecord;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The write records of a node's open sockets, and of those that wrote shortly before closing. */
final class WriteLog {
  /** The server's default repl-timeout: by then a replica has a write, or no longer counts. */
  static final long HORIZON = Nanos.ofMillis(60_000);

  private static final int MOST_CLOSED = 256;

  /**
   * One socket's record.
   *
   * @param wire null once it is closed
   * @param epoch the node's epoch when it was opened
   */
  record Entry(WriteRecord writes, @Nullable Wire wire, int epoch) {}

  private final Map<Wire, Entry> open = new HashMap<>();
  private final Deque<Entry> closed = new ArrayDeque<>();

  synchronized void onOpened(Wire wire, int epoch) {
    open.put(wire, new Entry(wire.writes(), wire, epoch));
  }

  synchronized void onClosed(Wire wire) {
    Entry was = open.remove(wire);
    long horizon = Math.max(0, Nanos.now() - HORIZON);
    while (!closed.isEmpty() && !wroteAfter(closed.getFirst().writes, horizon)) {
      closed.removeFirst();
    }
    if (was != null && wroteAfter(wire.writes(), horizon)) {
      closed.add(new Entry(wire.writes(), null, was.epoch));
    }
    if (closed.size() > MOST_CLOSED) {
      WriteRecord oldest = closed.removeFirst().writes;
      closed.getFirst().writes.absorb(oldest);
    }
  }

  private static boolean wroteAfter(WriteRecord writes, long instant) {
    return writes.lastWrite(WriteRecord.ANYONE) > instant;
  }

  synchronized List<Entry> entries() {
    List<Entry> all = new ArrayList<>(closed);
    all.addAll(open.values());
    return all;
  }
}
