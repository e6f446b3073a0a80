package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.EncodedCommand;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.protocol.RedisCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The commands that a socket has sent and not had answered, as Lettuce keeps them. */
final class OwedReplies {
  // The slowest link on which a large command is still taken to be under way.
  private static final int BYTES_PER_MILLI = 64;

  private final Queue<RedisCommand<?, ?, ?>> stack;
  private @Nullable RedisCommand<?, ?, ?> begun;

  OwedReplies(Queue<RedisCommand<?, ?, ?>> stack) {
    this.stack = stack;
  }

  /** Notes, after each read, the command whose output may hold the first part of a reply. */
  void afterRead() {
    begun = stack.peek();
  }

  boolean isEmpty() {
    return stack.isEmpty();
  }

  int count() {
    return stack.size();
  }

  /** Returns the silence that the oldest command accounts for, by blocking or by its size. */
  long excusedMillis() {
    Call<?, ?, ?> call = Call.within(stack.element());
    if (call == null || call.isAbandoned()) {
      return 0;
    }
    return Math.max(call.blockMillis(), call.size() / BYTES_PER_MILLI);
  }

  /** Tells whether the server may work on the oldest command while it answers other sockets. */
  boolean mayRunInBackground() {
    RedisCommand<?, ?, ?> oldest = stack.element();
    CommandTrait trait = traitOf(oldest);
    return isAwaited(oldest) && (trait == CommandTrait.EXCLUSIVE || trait == CommandTrait.UNKNOWN);
  }

  boolean isAnyAwaited() {
    return stack.stream().anyMatch(OwedReplies::isAwaited);
  }

  /** Tells whether the caller who has waited longest still waits. */
  boolean isOldestAwaited() {
    return stack.stream()
        .filter(command -> !(command instanceof Ping))
        .limit(1)
        .anyMatch(OwedReplies::isAwaited);
  }

  /**
   * Fails the commands of a lost socket, before Lettuce can replay them. It leaves those that are
   * harmless to repeat and that would still give the same answer: none ahead of a write that may
   * have run, none whose reply has begun to fill its output, and none at all if a change to the
   * connection's state was lost.
   *
   * @return the calls left for a retry
   */
  List<Call<?, ?, ?>> settle(boolean mayRetry, @Nullable Throwable cause) {
    List<RedisCommand<?, ?, ?>> lost = new ArrayList<>(stack);
    stack.clear();
    int firstRetried = lost.size();
    if (mayRetry && lost.stream().noneMatch(OwedReplies::changesState)) {
      while (firstRetried > 0 && isRepeatable(lost.get(firstRetried - 1))) {
        firstRetried--;
      }
    }
    for (int i = 0; i < lost.size(); i++) {
      RedisCommand<?, ?, ?> command = lost.get(i);
      Call<?, ?, ?> call = Call.within(command);
      if (i >= firstRetried
          && !command.equals(begun)
          && isAwaited(command)
          && (call == null || call.allowRetry())) {
        stack.add(command);
      } else {
        if (call != null) {
          call.fail("the connection was lost", cause);
        }
        command.completeExceptionally(
            new RedisConnectionException("The connection was lost; outcome unknown", cause));
      }
    }
    return stack.stream().<Call<?, ?, ?>>map(Call::within).filter(Objects::nonNull).toList();
  }

  private static boolean isRepeatable(RedisCommand<?, ?, ?> command) {
    CommandTrait trait = traitOf(command);
    // Outside a call, a subscription is on a pub/sub connection, which Lettuce restores.
    return trait == CommandTrait.READ
        || (trait == CommandTrait.SUBSCRIPTION && Call.within(command) == null);
  }

  private static boolean changesState(RedisCommand<?, ?, ?> command) {
    CommandTrait trait = traitOf(command);
    return trait == CommandTrait.SELECT || trait == CommandTrait.STICKY;
  }

  private static boolean isAwaited(RedisCommand<?, ?, ?> command) {
    Call<?, ?, ?> call = Call.within(command);
    return call != null ? !call.isAbandoned() : !(command instanceof Ping) && !command.isDone();
  }

  private static CommandTrait traitOf(RedisCommand<?, ?, ?> command) {
    Call<?, ?, ?> call = Call.within(command);
    return call != null ? call.trait() : Commands.classify(new EncodedCommand(command));
  }
}
