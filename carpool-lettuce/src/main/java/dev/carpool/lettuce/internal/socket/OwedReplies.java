package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.EncodedCommand;
import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.health.Unanswered;
import io.lettuce.core.protocol.RedisCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The commands that a socket has sent and not had answered, as Lettuce keeps them. */
final class OwedReplies {
  private final Queue<RedisCommand<?, ?, ?>> stack;
  private final CommandCatalog catalog;

  private @Nullable RedisCommand<?, ?, ?> oldestAfterRead;
  private long oldestBytes;

  OwedReplies(Queue<RedisCommand<?, ?, ?>> stack, CommandCatalog catalog) {
    this.stack = stack;
    this.catalog = catalog;
  }

  /** Takes the size of each read, and returns how much is known to be the oldest one's reply. */
  @SuppressWarnings("ReferenceEquality") // A command's equals unwraps both sides.
  long afterRead(int bytes) {
    RedisCommand<?, ?, ?> oldest = stack.peek();
    oldestBytes = oldest != null && oldest == oldestAfterRead ? oldestBytes + bytes : 0;
    oldestAfterRead = oldest;
    return oldestBytes;
  }

  boolean isEmpty() {
    return stack.isEmpty();
  }

  int count() {
    return stack.size();
  }

  @Nullable Call<?, ?, ?> oldestCall() {
    RedisCommand<?, ?, ?> oldest = stack.peek();
    return oldest == null ? null : Call.within(oldest);
  }

  @Nullable Call<?, ?, ?> oldestIfUnwrapped() {
    return stack.peek() instanceof Call<?, ?, ?> call ? call : null;
  }

  @Nullable Unanswered describeOldest() {
    RedisCommand<?, ?, ?> oldest = stack.peek();
    if (oldest == null || oldest instanceof InternalCommand) {
      return oldest instanceof InternalCommand own ? own.description() : null;
    }
    Call<?, ?, ?> call = Call.within(oldest);
    if (call != null) {
      return Unanswered.of(call.arguments(), call.trait(), call.blockMillis(), call.size());
    }
    EncodedCommand encoded = new EncodedCommand(oldest);
    CommandTrait trait = catalog.classify(encoded);
    Arguments command = catalog.resolve(encoded);
    return Unanswered.of(command, trait, encoded.blockMillis(trait, catalog), 0);
  }

  boolean isAnyAwaited() {
    return stack.stream().anyMatch(OwedReplies::isAwaited);
  }

  static boolean isAwaited(RedisCommand<?, ?, ?> command) {
    Call<?, ?, ?> call = Call.within(command);
    return call != null
        ? !call.isAbandoned()
        : !(command instanceof InternalCommand) && !command.isDone();
  }

  /** Tells whether the command's output may hold the first part of a reply. */
  boolean hasPartialOutput(RedisCommand<?, ?, ?> command) {
    Call<?, ?, ?> call = Call.within(command);
    return call != null ? call.hasPartialOutput() : command.equals(oldestAfterRead);
  }

  /** Takes the commands of a lost socket, before Lettuce can replay them. */
  List<RedisCommand<?, ?, ?>> takeAll() {
    List<RedisCommand<?, ?, ?>> lost = new ArrayList<>(stack);
    stack.clear();
    return lost;
  }

  /** Leaves commands for Lettuce to send on the next socket. */
  void leave(List<RedisCommand<?, ?, ?>> commands) {
    stack.addAll(commands);
  }
}
