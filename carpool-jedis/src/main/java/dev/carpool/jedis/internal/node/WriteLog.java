package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.flow.WriteRecord;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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
   * @param closedInEpoch the node's epoch when it was
   */
  record Entry(WriteRecord writes, @Nullable Wire wire, int closedInEpoch) {}

  private final Set<Wire> open = new HashSet<>();
  private final Deque<Entry> closed = new ArrayDeque<>();

  synchronized void onOpened(Wire wire) {
    open.add(wire);
  }

  synchronized void onClosed(Wire wire, int epoch) {
    open.remove(wire);
    long horizon = Math.max(0, Nanos.now() - HORIZON);
    while (!closed.isEmpty() && !wroteAfter(closed.getFirst().writes, horizon)) {
      closed.removeFirst();
    }
    if (wroteAfter(wire.writes(), horizon)) {
      closed.add(new Entry(wire.writes(), null, epoch));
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
    open.forEach(wire -> all.add(new Entry(wire.writes(), wire, 0)));
    return all;
  }
}
