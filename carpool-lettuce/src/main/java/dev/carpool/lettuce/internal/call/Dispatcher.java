package dev.carpool.lettuce.internal.call;

import dev.carpool.lettuce.internal.client.Supervisor;
import io.lettuce.core.RedisException;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A connection that makes each of its commands a {@link Call}. */
public interface Dispatcher<K, V> {
  Supervisor supervisor();

  Duration getTimeout();

  boolean isMulti();

  /** Passes on a command, which is the call or has it within. */
  <T> void send(RedisCommand<K, V, T> command, Call<?, ?, ?> call);

  /** Returns what the caller is to wait on. */
  default <T> RedisCommand<K, V, T> dispatchAsCall(RedisCommand<K, V, T> command) {
    Call<?, ?, ?> madeAbove = Call.within(command);
    if (madeAbove != null) {
      if (!madeAbove.wasQueued()) {
        send(command, madeAbove);
      }
      return command;
    }
    Call<K, V, T> call = newCall(command);
    if (call == null) {
      return command;
    }
    try {
      send(call, call);
    } catch (RuntimeException refused) {
      call.completeExceptionally(refused);
      throw refused;
    }
    // After the send: a closed client has refused the call by now, and its timer has stopped.
    call.deadline().start();
    return call;
  }

  /** Makes the call, or fails the command and returns null if it cannot be encoded. */
  default <T> @Nullable Call<K, V, T> newCall(RedisCommand<K, V, T> command) {
    try {
      Duration timeout = supervisor().timeouts().expiresCommands() ? getTimeout() : Duration.ZERO;
      return new Call<>(command, supervisor(), timeout, isMulti());
    } catch (RuntimeException badArgument) {
      RedisException refusal = new RedisException("Cannot encode the command", badArgument);
      command.completeExceptionally(refusal);
      if (isMulti()) {
        // Nobody looks at a queued command's future, and the rest would commit without it.
        throw refusal;
      }
      return null;
    }
  }

  default Collection<RedisCommand<K, V, ?>> dispatchAsCalls(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    List<RedisCommand<K, V, ?>> calls = new ArrayList<>(commands.size());
    for (RedisCommand<K, V, ?> command : commands) {
      calls.add(dispatchAsCall(command));
    }
    return calls;
  }
}
