package dev.carpool.jedis.internal.batch;

import java.util.function.IntSupplier;

/**
 * Adapts the batcher to the server that it faces, from the round-trip time, the size of replies and
 * the time that the server takes for each. They are estimates, so racing updates may be lost.
 */
public final class Pace {
  // About what one round trip costs both ends in CPU time: system calls and wake-ups.
  private static final long TRIP_COST = 25_000;

  // While one batch is out, the next leaves no sooner than this, so that the cost of round trips
  // stays a small share of the time however many callers there are.
  private static final long MIN_GAP = 4 * TRIP_COST;

  // A cluster's servers share the client's time, so the gap grows with their number. Past this
  // many, callers would lose more by waiting than fuller batches save.
  private static final int MAX_GAPS = 3;

  // A socket is busy for longer than the quickest round trip, since a batch's callers are woken
  // before it is free. Departures that ignore this run out of sockets, and then come in bunches.
  private static final long TURNAROUND = 24 * TRIP_COST;

  // Beyond a few callers a core, switching between them costs more than sharing does.
  private static final int CALLERS_FOR_CORES = 4 * Runtime.getRuntime().availableProcessors();

  // Yielding saves a sleep and a wake-up, but only if the reply is about as quick as those are.
  private static final long NEAR = 8 * TRIP_COST;
  private static final int YIELDS = 30;

  private static final long POLL = 2 * TRIP_COST;
  // More quick calls in a row than independent arrivals make by chance.
  private static final int STREAK = 16;

  private static final int BATCH_BYTES = 256 * 1024;

  // The server sends a batch's replies together, so all of its work on the batches of a default
  // pool's sockets must fit in the socket timeout.
  private static final int BATCHES_IN_TIMEOUT = 10;
  private static final long SHORTEST_BATCH_TIME = 25_000_000;
  private static final double NEGLIGIBLE = 1.0 / 2048;

  private final IntSupplier servers;
  private final long batchTime;
  private volatile long distance = Long.MAX_VALUE;
  // The share of batchTime that one command takes.
  private volatile double work;
  private volatile long roundTrip = NEAR;
  private volatile long replyBytes = 1;
  private long lastLoneCall;
  private int loneStreak;

  /**
   * @param servers counts the servers that the same callers use, this one included
   * @param socketTimeout in nanoseconds
   */
  public Pace(IntSupplier servers, long socketTimeout) {
    this.batchTime = Math.max(SHORTEST_BATCH_TIME, socketTimeout / BATCHES_IN_TIMEOUT);
    this.servers = servers;
  }

  /** Records a round trip, timed up to its first reply. */
  public void observe(long nanos, int replies, long bytes) {
    // Queueing only ever adds to a sample, so the estimate falls at once and rises slowly.
    long known = roundTrip;
    roundTrip = Math.min(nanos, known + known / 32 + 1);
    long size = replyBytes;
    replyBytes = size + (bytes / replies - size) / 4;
  }

  /**
   * Records how long a batch took to its first reply, beside a PING on its socket. It writes
   * nothing while commands are quick.
   */
  public void observeWork(long nanos, int commands, long pingNanos) {
    long least = distance;
    if (pingNanos < least) {
      least = pingNanos;
      distance = least;
    }
    double known = work;
    // A few milliseconds are as likely to be this process's own scheduling.
    long busy = nanos - least < batchTime / 32 ? 0 : nanos - least;
    double next = Math.max(known / 2, (double) busy / commands / batchTime);
    next = next < NEGLIGIBLE ? 0 : Math.min(next, 1);
    if (next != known) {
      work = next;
    }
  }

  /** Tells whether a batch's commands each took the server long enough to matter in a crowd. */
  public boolean isSlow(long nanos, int commands, long pingNanos) {
    long usual = Math.max(pingNanos, roundTrip);
    return (nanos - usual - usual / 4) / commands > batchTime / 32;
  }

  /** Returns how many callers at once do best on a socket each. */
  int directCallers(int width) {
    if (2 * replyBytes > BATCH_BYTES) {
      // A batch would hold one command, so a driver adds only a hand-off.
      return Integer.MAX_VALUE;
    }
    return (int) Math.min(width, Math.max(CALLERS_FOR_CORES, roundTrip / TRIP_COST));
  }

  /** Returns the time between departures, which spreads the sockets over a long round trip. */
  long gap(int width) {
    int gaps = Math.max(1, Math.min(servers.getAsInt(), MAX_GAPS));
    return Math.max(gaps * MIN_GAP, (roundTrip + TURNAROUND) / width);
  }

  /** Returns how often the current thread should yield before it sleeps. */
  int yields() {
    return roundTrip < NEAR && !Thread.currentThread().isVirtual() ? YIELDS : 0;
  }

  /**
   * Notes a call that has the pool to itself, and returns how long it should watch its socket
   * before it blocks. That takes less CPU time than blocking if the server is near and either the
   * thread is virtual, so that blocking wakes two others, or calls come back to back, so the server
   * is awake.
   */
  public long pollTime(long now) {
    loneStreak = now - lastLoneCall < 2 * POLL ? Math.min(loneStreak + 1, STREAK) : 0;
    lastLoneCall = now;
    return roundTrip < POLL && (loneStreak == STREAK || Thread.currentThread().isVirtual())
        ? POLL
        : 0;
  }

  /** Returns the share of a batch that a command takes; a batch leaves once these reach 1. */
  double load(long commandBytes) {
    // Twice, since the command that fills a batch goes with it.
    return Math.max((double) (commandBytes + replyBytes) / BATCH_BYTES, 2 * work);
  }
}
