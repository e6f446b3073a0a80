package dev.carpool.lettuce.internal.call;

import dev.carpool.lettuce.internal.outbox.Outbox;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.flow.EarlierWrites;
import dev.carpool.redis.flow.ReplicaWait;
import dev.carpool.redis.time.Nanos;
import io.lettuce.core.output.BooleanOutput;
import io.lettuce.core.output.ByteArrayOutput;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.DoubleOutput;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.KeyOutput;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.output.ValueOutput;
import io.lettuce.core.protocol.CommandType;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which replies may be decoded straight into their caller's output, and which are kept from it. */
final class Outputs {
  // A reply fills these in one step, or not at all.
  private static final Set<Class<?>> SINGLE_VALUE_OUTPUTS =
      Set.of(
          ValueOutput.class,
          ByteArrayOutput.class,
          KeyOutput.class,
          StatusOutput.class,
          IntegerOutput.class,
          DoubleOutput.class,
          BooleanOutput.class);

  private Outputs() {}

  /** Tells whether the output is left untouched by a reply that is cut short. */
  static boolean takesOneValue(CommandOutput<?, ?, ?> output) {
    return SINGLE_VALUE_OUTPUTS.contains(output.getClass());
  }

  /** Returns what is to take the call's reply in place of its output, if anything. */
  static <K, V, T> @Nullable DeferredOutput<K, V, T> standIn(
      Call<K, V, T> call, CommandOutput<K, V, T> output, @Nullable Outbox outbox) {
    if (call.trait() == CommandTrait.WAIT) {
      return outbox == null ? null : forWait(call, output, outbox.earlierWrites());
    }
    boolean readsStream =
        call.getType() == CommandType.XREAD || call.getType() == CommandType.XREADGROUP;
    return readsStream && !call.isInMulti() ? new DeferredOutput<>(output) : null;
  }

  private static <K, V, T> @Nullable WaitOutput<K, V, T> forWait(
      Call<K, V, T> call, CommandOutput<K, V, T> output, EarlierWrites earlier) {
    ReplicaWait wait =
        earlier.areUncounted()
            ? ReplicaWait.of(call.arguments(), !call.isInMulti(), Nanos::now)
            : null;
    return wait == null ? null : new WaitOutput<>(output, wait, earlier, call.isInMulti());
  }
}
