package dev.carpool.jedis.internal.wire;

import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import redis.clients.jedis.util.IOUtils;

/**
 * A TCP socket that the watchdog closes when a step on it is overdue. It is the socket beneath any
 * TLS, because closing that one never blocks. One thread may read while another writes.
 */
final class GuardedSocket implements Watchdog.Watched {
  /** A blocking step. */
  interface Step {
    int run() throws IOException;
  }

  private static final long EXPIRED = -1;

  // The timeout is for a lack of progress, so a large value is written in pieces.
  private static final int WRITE_PIECE = 128 * 1024;

  final Socket tcp = new Socket();
  final Direction reading = new Direction("Read timed out");
  final Direction writing = new Direction("Write timed out");
  private final Watchdog watchdog;
  private volatile boolean closedOnPurpose;
  private volatile boolean peerFailed;
  private long bytesRead;

  GuardedSocket(Watchdog watchdog) {
    this.watchdog = watchdog;
  }

  /** The time limits of the reads, or of the writes. */
  final class Direction {
    private final String timeoutMessage;
    private final AtomicLong deadline = new AtomicLong(Nanos.NEVER);
    private long silence = Nanos.NEVER;
    private long start;
    private long total = Nanos.NEVER;

    private Direction(String timeoutMessage) {
      this.timeoutMessage = timeoutMessage;
    }

    /** See {@link Wire#limitReads}. */
    void limit(long silence, long start, long total) {
      this.silence = silence;
      this.start = start;
      this.total = total;
    }

    int guard(Step step) throws IOException {
      long now = Nanos.now();
      if (start == Wire.FROM_FIRST_WAIT) {
        start = now;
      }
      long due = Math.min(Nanos.plus(now, silence), Nanos.plus(start, total));
      int result;
      try {
        if (due <= now) {
          deadline.set(EXPIRED);
          throw new SocketTimeoutException(timeoutMessage);
        }
        deadline.set(due);
        watchdog.wakeBy(due);
        result = step.run();
      } catch (IOException | RuntimeException failure) {
        // An interrupt closes a virtual thread's socket, which says nothing about the server.
        if (!closedOnPurpose && !Thread.currentThread().isInterrupted()) {
          peerFailed = true;
        }
        disarm();
        throw failure;
      }
      disarm();
      if (result < 0) {
        peerFailed = true;
      }
      return result;
    }

    private void disarm() throws SocketTimeoutException {
      if (deadline.getAndSet(Nanos.NEVER) == EXPIRED) {
        peerFailed = true;
        throw new SocketTimeoutException(timeoutMessage);
      }
    }

    private long sweep(long now) {
      long due = deadline.get();
      if (due > now) {
        return due;
      }
      if (deadline.compareAndSet(due, EXPIRED)) {
        IOUtils.closeQuietly(tcp);
      }
      return Nanos.NEVER;
    }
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
    return Math.min(reading.sweep(now), writing.sweep(now));
  }

  void close() {
    closedOnPurpose = true;
    IOUtils.closeQuietly(tcp);
    watchdog.forget(this);
  }
}
