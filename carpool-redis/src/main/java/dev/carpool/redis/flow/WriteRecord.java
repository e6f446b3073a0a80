package dev.carpool.redis.flow;

import dev.carpool.redis.spi.Reply;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * When one connection last wrote, and for whom. WAIT counts only the writes of the connection that
 * asks, so this tells which connections must be asked. Its holder writes it, and any thread reads.
 *
 * <p>A writer is one of 64 bits, picked by its thread. Threads that share a bit only make WAIT
 * cover more than it must.
 */
public final class WriteRecord {
  /** Stands for every writer. */
  public static final long ANYONE = -1;

  private record Confirmation(long upTo, Reply counts) {}

  private final AtomicLongArray answeredAt = new AtomicLongArray(Long.SIZE);
  private volatile long coversUpTo;
  private volatile @Nullable Confirmation confirmation;

  /** Returns the writer that stands for the current thread. */
  public static long currentWriter() {
    return 1L << Thread.currentThread().threadId();
  }

  /** Notes that a command which may have written was answered by this instant. */
  public void onWrite(long writer, long now) {
    answeredAt.lazySet(Long.numberOfTrailingZeros(writer), now);
  }

  /**
   * Notes when a write was sent that {@linkplain Replication#isCertain certainly was replicated}.
   */
  public void onReplicatedWrite(long sentAt) {
    coversUpTo = sentAt;
  }

  /** Returns when the last write of these writers was answered, or 0 if there is none. */
  public long lastWrite(long writers) {
    long last = 0;
    for (long rest = writers; rest != 0; rest &= rest - 1) {
      last = Math.max(last, answeredAt.get(Long.numberOfTrailingZeros(rest)));
    }
    return last;
  }

  /** A WAIT on this connection also covers every other's writes that were answered before this. */
  public long coversUpTo() {
    return coversUpTo;
  }

  /** Notes the answer of a WAIT that covered this connection's writes up to an instant. */
  public void confirm(long upTo, Reply counts) {
    confirmation = new Confirmation(upTo, counts);
  }

  /** Returns an earlier answer that covers a write and meets the request, if there is one. */
  public @Nullable Reply confirmed(long write, ReplicaWait request) {
    Confirmation last = confirmation;
    return last != null && last.upTo >= write && request.isMetBy(last.counts) ? last.counts : null;
  }

  /** Takes over the writes of another connection; both are closed. */
  public void absorb(WriteRecord other) {
    for (int writer = 0; writer < Long.SIZE; writer++) {
      answeredAt.accumulateAndGet(writer, other.answeredAt.get(writer), Math::max);
    }
    confirmation = null;
  }
}
