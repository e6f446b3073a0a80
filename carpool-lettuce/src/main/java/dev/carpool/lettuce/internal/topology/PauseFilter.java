package dev.carpool.lettuce.internal.topology;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.Transaction;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.topology.HeldWrites;
import dev.carpool.redis.topology.WritePause;
import io.lettuce.core.protocol.RedisCommand;
import java.util.List;

/** Picks, in one pass over an outbox, the entries that may leave while writes are paused. */
public final class PauseFilter {
  private final WritePause pause;
  private final HeldWrites held = new HeldWrites();

  public PauseFilter(WritePause pause) {
    this.pause = pause;
  }

  /** Tells whether any later entry may still pass. */
  public boolean isOpen() {
    return held.letsReadsPass();
  }

  /** Tells whether the next entry may leave. One that may not counts as held from now on. */
  public boolean passes(List<RedisCommand<?, ?, ?>> entry) {
    Call<?, ?, ?> call = Call.within(entry.getFirst());
    if (call == null || entry.size() > 1) {
      boolean passes = held.isEmpty() && entry.stream().allMatch(this::isFree);
      if (!passes) {
        held.holdAll();
      }
      return passes;
    }
    if (call.hasEnded()
        || (held.isEmpty()
            ? isFree(call)
            : call.transaction() == null && held.mayOvertake(call.arguments(), call.trait()))) {
      return true;
    }
    if (call.transaction() != null) {
      held.holdAll();
    } else {
      held.add(call.arguments(), call.trait(), call.isAwaitedByItsCaller());
    }
    return false;
  }

  /** Within a transaction only EXEC writes. */
  private boolean isFree(RedisCommand<?, ?, ?> command) {
    Call<?, ?, ?> call = Call.within(command);
    if (call == null) {
      return false;
    }
    Transaction transaction = call.transaction();
    if (transaction != null && !transaction.beginsWith(call)) {
      return pause.letsWorkFinish()
          || (call.trait() != CommandTrait.EXEC
              && (call.isInMulti() || !WritePause.holds(call.arguments(), call.trait())));
    }
    return !WritePause.holds(call.arguments(), call.trait());
  }
}
