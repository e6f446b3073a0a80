package dev.carpool.lettuce.internal.outbox;

import dev.carpool.lettuce.internal.call.Call;
import io.lettuce.core.RedisException;
import io.lettuce.core.protocol.RedisCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The unsent commands of an outbox, in order. Each entry leaves without a gap, which ASKING and its
 * command depend on.
 */
final class Backlog {
  // The memory that ended calls may hold before they are swept out, and what one holds beside its
  // bytes.
  private static final long MOST_SPENT_BYTES = 1 << 20;
  private static final long SPENT_CALL_BYTES = 2048;

  private final Queue<List<RedisCommand<?, ?, ?>>> ready = new ConcurrentLinkedQueue<>();
  private final AtomicLong spentBytes = new AtomicLong();
  // Under the monitor.
  private List<List<RedisCommand<?, ?, ?>>> unflushed = new ArrayList<>();

  void add(List<RedisCommand<?, ?, ?>> entry) {
    ready.add(entry);
  }

  synchronized void addUnflushed(List<RedisCommand<?, ?, ?>> entry) {
    unflushed.add(entry);
  }

  /** Makes the unflushed commands ready, and counts their time from the given {@code nanoTime}. */
  synchronized void flush(long start) {
    for (List<RedisCommand<?, ?, ?>> entry : unflushed) {
      Call<?, ?, ?> call = callOf(entry);
      if (call != null) {
        call.deadline().restartAt(start);
      }
    }
    ready.addAll(takeUnflushed());
  }

  private synchronized List<List<RedisCommand<?, ?, ?>>> takeUnflushed() {
    List<List<RedisCommand<?, ?, ?>>> taken = unflushed;
    unflushed = new ArrayList<>();
    return taken;
  }

  /** Takes the oldest ready commands, stopping once there are that many. */
  List<RedisCommand<?, ?, ?>> take(int enough) {
    List<RedisCommand<?, ?, ?>> batch = new ArrayList<>();
    List<RedisCommand<?, ?, ?>> entry;
    while (batch.size() < enough && (entry = ready.poll()) != null) {
      for (int i = 0; i < entry.size(); i++) {
        batch.add(entry.get(i));
      }
    }
    return batch;
  }

  boolean hasReady() {
    return !ready.isEmpty();
  }

  int readyCount() {
    return ready.size();
  }

  /** Notes a call that ended here, or an outage would add every call that timed out during it. */
  void spent(Call<?, ?, ?> call) {
    if (spentBytes.addAndGet(call.size() + SPENT_CALL_BYTES) > MOST_SPENT_BYTES) {
      spentBytes.set(0);
      ready.removeIf(Backlog::isSpent);
      synchronized (this) {
        unflushed.removeIf(Backlog::isSpent);
      }
    }
  }

  void refuseAll(String why) {
    List<RedisCommand<?, ?, ?>> refused = take(Integer.MAX_VALUE);
    takeUnflushed().forEach(refused::addAll);
    refused.forEach(command -> command.completeExceptionally(new RedisException(why)));
  }

  private static boolean isSpent(List<RedisCommand<?, ?, ?>> entry) {
    Call<?, ?, ?> call = callOf(entry);
    return call != null && call.isDone();
  }

  private static @Nullable Call<?, ?, ?> callOf(List<RedisCommand<?, ?, ?>> entry) {
    return Call.within(entry.get(entry.size() - 1));
  }
}
