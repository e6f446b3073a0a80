package dev.carpool.lettuce.internal.outbox;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.topology.PauseFilter;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisException;
import io.lettuce.core.protocol.RedisCommand;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The unsent commands of an outbox, in order. Each entry leaves without a gap, which ASKING and its
 * command depend on.
 */
final class Backlog {
  // The memory that ended calls may always hold before they are swept out, and what one holds
  // beside its arguments, most of it in its exception.
  private static final long SPENT_BYTES = 1 << 20;
  private static final long SPENT_CALL_BYTES = 2048;

  // Ahead of the others: what a lost socket left, and what was taken too early.
  private final Deque<List<RedisCommand<?, ?, ?>>> first = new ConcurrentLinkedDeque<>();
  private final Queue<List<RedisCommand<?, ?, ?>>> ready = new ConcurrentLinkedQueue<>();
  private final AtomicLong spentBytes = new AtomicLong();
  // Under the monitor.
  private List<List<RedisCommand<?, ?, ?>>> unflushed = new ArrayList<>();

  void add(List<RedisCommand<?, ?, ?>> entry) {
    ready.add(entry);
  }

  void addFirst(List<RedisCommand<?, ?, ?>> entry) {
    first.addFirst(entry);
  }

  synchronized void addUnflushed(List<RedisCommand<?, ?, ?>> entry) {
    unflushed.add(entry);
  }

  /** Makes the unflushed commands ready, and counts their time from the given {@code nanoTime}. */
  synchronized void flush(long start) {
    for (List<RedisCommand<?, ?, ?>> entry : unflushed) {
      for (RedisCommand<?, ?, ?> command : entry) {
        Call<?, ?, ?> call = Call.within(command);
        if (call != null) {
          call.deadline().restartAt(start);
        }
      }
    }
    ready.addAll(takeUnflushed());
  }

  private synchronized List<List<RedisCommand<?, ?, ?>>> takeUnflushed() {
    List<List<RedisCommand<?, ?, ?>>> taken = unflushed;
    unflushed = new ArrayList<>();
    return taken;
  }

  boolean hasFirst() {
    return !first.isEmpty();
  }

  /** Takes the next entry to send. */
  @Nullable List<RedisCommand<?, ?, ?>> poll() {
    List<RedisCommand<?, ?, ?>> entry = first.poll();
    return entry != null ? entry : ready.poll();
  }

  /** Takes the oldest entry of those that go first, or of the others. */
  @Nullable List<RedisCommand<?, ?, ?>> poll(boolean ofFirst) {
    return ofFirst ? first.poll() : ready.poll();
  }

  /** Takes the entries that pass, in order, and leaves the others where they are. */
  List<RedisCommand<?, ?, ?>> take(PauseFilter filter, int most) {
    List<RedisCommand<?, ?, ?>> passed = new ArrayList<>();
    for (Queue<List<RedisCommand<?, ?, ?>>> queue : List.of(first, ready)) {
      var entries = queue.iterator();
      while (filter.isOpen() && passed.size() < most && entries.hasNext()) {
        List<RedisCommand<?, ?, ?>> entry = entries.next();
        if (filter.passes(entry)) {
          entries.remove();
          passed.addAll(entry);
        }
      }
    }
    return passed;
  }

  /**
   * Gives entries whose node a cluster has chosen back to that cluster, to choose again. An ASKING
   * in one is dropped: the slot's owner will redirect again if it must.
   */
  void reroute(Predicate<List<RedisCommand<?, ?, ?>>> misrouted) {
    Predicate<List<RedisCommand<?, ?, ?>>> leaves =
        entry -> routerOf(entry.getLast()) != null && misrouted.test(entry);
    if (first.stream().noneMatch(leaves) && ready.stream().noneMatch(leaves)) {
      return;
    }
    List<List<RedisCommand<?, ?, ?>>> staying = new ArrayList<>();
    List<RedisCommand<?, ?, ?>> leaving = new ArrayList<>();
    List<RedisCommand<?, ?, ?>> entry;
    while ((entry = poll()) != null) {
      if (leaves.test(entry)) {
        leaving.addAll(entry);
      } else {
        staying.add(entry);
      }
    }
    staying.reversed().forEach(this::addFirst);
    for (RedisCommand<?, ?, ?> command : leaving) {
      RedisChannelWriter router = routerOf(command);
      try {
        if (router != null) {
          router.write(command);
        }
      } catch (RuntimeException refused) {
        command.completeExceptionally(refused);
      }
    }
  }

  private static @Nullable RedisChannelWriter routerOf(RedisCommand<?, ?, ?> command) {
    Call<?, ?, ?> call = Call.within(command);
    return call == null || call.hasEnded() ? null : call.router();
  }

  boolean hasReady() {
    return !ready.isEmpty() || hasFirst();
  }

  int readyCount() {
    return ready.size() + first.size();
  }

  /**
   * Notes a call that ended here, or an outage would add every call that timed out during it. The
   * longer the queue, the rarer its sweeps, so that each call pays the same for them.
   */
  void spent(Call<?, ?, ?> call, long liveBytes) {
    if (spentBytes.addAndGet(call.size() + SPENT_CALL_BYTES) > SPENT_BYTES + liveBytes / 16) {
      spentBytes.set(0);
      ready.removeIf(Backlog::isSpent);
      synchronized (this) {
        unflushed.removeIf(Backlog::isSpent);
      }
    }
  }

  /** Holds no command that it has refused, since each then has an exception of its own. */
  void refuseAll(String why) {
    Consumer<RedisCommand<?, ?, ?>> refuse =
        command -> command.completeExceptionally(new RedisException(why));
    List<RedisCommand<?, ?, ?>> entry;
    while ((entry = poll()) != null) {
      entry.forEach(refuse);
    }
    takeUnflushed().forEach(held -> held.forEach(refuse));
  }

  private static boolean isSpent(List<RedisCommand<?, ?, ?>> entry) {
    for (RedisCommand<?, ?, ?> command : entry) {
      Call<?, ?, ?> call = Call.within(command);
      if (call != null && !call.isDone()) {
        return false;
      }
    }
    return Call.within(entry.getLast()) != null;
  }
}
