package dev.carpool.jedis.internal.wire;

import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.redis.health.ServerSilence;
import dev.carpool.redis.health.SilenceMonitor;
import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import redis.clients.jedis.util.IOUtils;

/**
 * A TCP socket that the watchdog closes when a step on it is overdue, or on evidence that it is
 * dead. It is the socket beneath any TLS, because closing that one never blocks. One thread may
 * read while another writes.
 */
final class GuardedSocket implements Watchdog.Watched {
  /** A blocking step. */
  interface Step {
    int run() throws IOException;
  }

  // The values of a deadline that are no instant.
  private static final long IDLE = Nanos.NEVER;
  private static final long ENDLESS = Nanos.NEVER - 1;
  private static final long EXPIRED = -1;
  private static final long DEAD = -2;

  // A shorter timeout ends the wait about as soon as evidence would.
  static final long WORTH_MONITORING = Nanos.ofMillis(3000);

  // What an overdue step's thread gets to finish in, on top of the time that the watchdog was late.
  private static final long GRACE = Nanos.ofMillis(50);
  private static final long LONGEST_GRACE = Nanos.ofMillis(1000);

  // The timeout is for a lack of progress, so a large value is written in pieces.
  private static final int WRITE_PIECE = 128 * 1024;

  final Socket tcp = new Socket();
  final Direction reading = new Direction("Read timed out");
  final Direction writing = new Direction("Write timed out");
  final SocketMonitor monitor;
  private final Watchdog watchdog;
  private final ServerSilence server;
  private volatile boolean closedOnPurpose;
  private volatile boolean peerFailed;
  private long bytesRead;
  // Of the watchdog alone: how many bytes lay unread during a write, and when that last changed.
  private int unread;
  private long unreadChangedAt = Long.MIN_VALUE / 2;

  GuardedSocket(SocketContext context) {
    this.watchdog = context.watchdog();
    this.server = context.silence();
    this.monitor = new SocketMonitor(context.probe(), context.workers());
  }

  /** The time limit of the reads, or of the writes. */
  final class Direction {
    private final String timeoutMessage;
    private final AtomicLong deadline = new AtomicLong(IDLE);
    private long silence = Nanos.NEVER;

    // Of the watchdog alone.
    private long overdue;
    private long graceEnd;

    private Direction(String timeoutMessage) {
      this.timeoutMessage = timeoutMessage;
    }

    /** Sets how long a step may take. */
    void limit(long silence) {
      this.silence = silence;
    }

    int guard(Step step) throws IOException {
      long now = Nanos.now();
      long due = Math.min(Nanos.plus(now, silence), ENDLESS);
      // What is written while a reader waits says nothing of the reply that it waits for.
      if (isReading() || reading.deadline.get() == IDLE) {
        monitor.onProgress();
      }
      int result;
      try {
        deadline.set(due);
        watchdog.wakeBy(isWorthMonitoring() ? Math.min(due, now + SilenceMonitor.PERIOD) : due);
        result = step.run();
      } catch (IOException | RuntimeException failure) {
        disarm();
        // An interrupt closes a virtual thread's socket, which says nothing about the server.
        if (!closedOnPurpose && !Thread.currentThread().isInterrupted()) {
          peerFailed = true;
        }
        throw failure;
      }
      disarm();
      if (isReading()) {
        server.onHeard();
      }
      if (result < 0) {
        peerFailed = true;
      }
      return result;
    }

    @SuppressWarnings("ReferenceEquality") // There are two directions.
    private boolean isReading() {
      return this == reading;
    }

    private boolean isWorthMonitoring() {
      return silence > WORTH_MONITORING || monitor.expectation.isValidation();
    }

    private void disarm() throws IOException {
      long end = deadline.getAndSet(IDLE);
      if (end < 0) {
        peerFailed = true;
        throw end == DEAD ? new DeadSocketException() : new SocketTimeoutException(timeoutMessage);
      }
    }

    /** Looks twice, since replies lie unread and writes unmade while this JVM is paused. */
    private long sweep(long now) {
      long due = deadline.get();
      if (due > now || due < 0) {
        return due < 0 || due == ENDLESS ? Nanos.NEVER : due;
      }
      if (!isReading() && now - unreadChangedAt < silence) {
        return Nanos.plus(unreadChangedAt, silence);
      }
      long grace = Math.min(GRACE, silence / 16);
      if (overdue != due) {
        overdue = due;
        graceEnd = now + Math.min(grace + (now - due), LONGEST_GRACE);
      } else if (now >= graceEnd && isReading() && hasArrived()) {
        graceEnd = now + GRACE;
      }
      if (now < graceEnd) {
        return graceEnd;
      }
      if (end(due, EXPIRED)) {
        server.onTimeout(now);
      }
      return Nanos.NEVER;
    }

    private boolean end(long due, long how) {
      boolean ended = deadline.compareAndSet(due, how);
      if (ended) {
        IOUtils.closeQuietly(tcp);
      }
      return ended;
    }
  }

  /** The socket was closed on evidence, and not by a timeout. */
  static final class DeadSocketException extends SocketException {
    private static final long serialVersionUID = 1;

    DeadSocketException() {
      super("The socket is silent, though a new connection works");
    }
  }

  private boolean hasArrived() {
    return available() > 0;
  }

  private int available() {
    try {
      return tcp.getInputStream().available();
    } catch (IOException _) {
      return 0;
    }
  }

  /** On a slow link a full buffer has no room for long, while a pipeline's replies keep coming. */
  private void lookForReplies(long now) {
    int count = writing.deadline.get() != IDLE && tcp.isConnected() ? available() : 0;
    if (count > unread) {
      unreadChangedAt = now;
      server.onHeard();
    }
    unread = count;
  }

  InputStream guard(InputStream in) {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        return reading.guard(in::read);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        int count = reading.guard(() -> in.read(bytes, offset, length));
        bytesRead += count;
        return count;
      }
    };
  }

  OutputStream guard(OutputStream out) {
    return new OutputStream() {
      @Override
      public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        int done = 0;
        while (done < length) {
          int from = offset + done;
          int piece = Math.min(length - done, WRITE_PIECE);
          done +=
              writing.guard(() -> {
                out.write(bytes, from, piece);
                return piece;
              });
        }
      }
    };
  }

  long bytesRead() {
    return bytesRead;
  }

  boolean peerFailed() {
    return peerFailed;
  }

  @Override
  public long sweep(long now) {
    if (closedOnPurpose) {
      monitor.rest();
      watchdog.forget(this);
      return Nanos.NEVER;
    }
    lookForReplies(now);
    long timeout = Math.min(reading.sweep(now), writing.sweep(now));
    Direction waiting = reading.deadline.get() != IDLE ? reading : writing;
    long due = waiting.deadline.get();
    if (due == IDLE || due < 0 || !waiting.isWorthMonitoring() || !tcp.isConnected()) {
      monitor.rest();
      return timeout;
    }
    if (monitor.isDead(now) && !hasArrived()) {
      waiting.end(due, DEAD);
    }
    return Math.min(timeout, monitor.nextCheck());
  }

  void close() {
    closedOnPurpose = true;
    IOUtils.closeQuietly(tcp);
    // Only the watchdog may withdraw the monitor's question.
    watchdog.wakeBy(Nanos.now() + SilenceMonitor.PERIOD);
  }
}
