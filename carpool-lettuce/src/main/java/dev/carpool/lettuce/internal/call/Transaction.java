package dev.carpool.lettuce.internal.call;

import dev.carpool.redis.CommandTrait;
import io.lettuce.core.RedisCommandExecutionException;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Ties the commands from WATCH or MULTI to EXEC to one socket. On another, after a reconnect, they
 * would run one by one or commit unwatched. Once any of them is lost, the rest are not sent.
 */
public final class Transaction {
  private final Queue<Call<?, ?, ?>> queued = new ConcurrentLinkedQueue<>();
  private volatile @Nullable Sender socket;
  private volatile boolean broken;
  // The first command, which binds the transaction to its socket, and the MULTI that opened it.
  private final Call<?, ?, ?> first;
  private volatile @Nullable Call<?, ?, ?> multi;

  // From MULTI's dispatch on. Lettuce forgets a MULTI that fails, of which its caller may not know.
  private volatile boolean collecting;
  private volatile @Nullable CommandTrait failedOpener;
  // Makes Lettuce forget the MULTI. Under the monitor, and dropped before another can be opened.
  private @Nullable Runnable reset;

  private Transaction(Call<?, ?, ?> first) {
    this.first = first;
  }

  static boolean isControl(CommandTrait trait) {
    return switch (trait) {
      case WATCH, MULTI, EXEC, DISCARD -> true;
      default -> false;
    };
  }

  /**
   * Enrols the call if it belongs to a transaction, and returns the one still open after it.
   *
   * @param inMulti whether Lettuce still has a MULTI open. No new transaction begins then, since it
   *     would get the old one's replies.
   */
  public static @Nullable Transaction follow(
      @Nullable Transaction open, Call<?, ?, ?> call, boolean inMulti) {
    CommandTrait trait = call.trait();
    if (trait == CommandTrait.WATCH || trait == CommandTrait.MULTI) {
      Transaction current =
          open == null || (!inMulti && open.isRestartedBy(trait)) ? new Transaction(call) : open;
      if (open != null && open != current) {
        open.setReset(null);
      }
      call.join(current);
      if (trait == CommandTrait.MULTI) {
        current.collecting = true;
        if (current.multi == null || !inMulti) {
          current.multi = call;
        }
      }
      return current;
    }
    if (open == null || !(open.collecting || isControl(trait))) {
      return trait == CommandTrait.UNWATCH ? null : open;
    }
    call.join(open);
    if (call.isInMulti()) {
      open.queued.add(call);
    }
    if (!isControl(trait)) {
      return open;
    }
    open.setReset(null);
    return null;
  }

  synchronized void setReset(@Nullable Runnable action) {
    reset = action;
  }

  synchronized void runReset() {
    Runnable action = reset;
    reset = null;
    if (action != null) {
      action.run();
    }
  }

  /** A caller whose opening command failed has been told so, and may begin again. */
  private boolean isRestartedBy(CommandTrait opener) {
    return failedOpener == CommandTrait.MULTI || failedOpener == opener;
  }

  /** Learns that the caller has seen its MULTI fail, so its next commands are meant to be plain. */
  void multiFailureSeen() {
    if (broken) {
      collecting = false;
    }
  }

  /** Tells whether the call is the first. Until it is answered, all can be sent again. */
  public boolean beginsWith(Call<?, ?, ?> call) {
    return first.equals(call);
  }

  /** Lets the transaction begin again on another socket. */
  public void unbind() {
    socket = null;
  }

  public boolean isBroken() {
    return broken;
  }

  /** Marks the transaction as one that must never commit. */
  public void abandon() {
    broken = true;
  }

  /** Fails the queued commands, for which no EXEC will come. */
  public void failQueued(String why) {
    queued.forEach(call -> call.fail(why, null));
  }

  /** Tells whether the next command of the transaction may go out on this socket. */
  public boolean admits(Sender sender) {
    if (socket == null) {
      socket = sender;
    } else if (!sender.equals(socket)) {
      broken = true;
    }
    return !broken;
  }

  /** Takes the end of one of the transaction's calls; the failure is null if it was answered. */
  void ended(Call<?, ?, ?> call, Call.Ending ending, @Nullable Throwable failure) {
    CommandTrait trait = call.trait();
    // The server refuses a nested MULTI and keeps the first. It runs what it has queued, too,
    // whether or not the caller still wants the result.
    boolean refused = trait == CommandTrait.MULTI && call.error() != null && call.equals(multi);
    boolean unwanted =
        call.isInMulti()
            && ending == Call.Ending.UNANSWERED
            && failure instanceof CancellationException;
    if (refused || (failure != null && !unwanted)) {
      if (trait == CommandTrait.WATCH || trait == CommandTrait.MULTI) {
        failedOpener = trait;
      }
      broken = true;
      if (trait == CommandTrait.MULTI) {
        runReset();
        failQueued("the MULTI before it failed");
      }
    }
    if (trait == CommandTrait.EXEC || trait == CommandTrait.DISCARD) {
      String error = call.error();
      endQueued(
          failure != null || error == null ? failure : new RedisCommandExecutionException(error));
    }
  }

  /** Ends the queued commands to which Lettuce handed no result. */
  private void endQueued(@Nullable Throwable failure) {
    for (Call<?, ?, ?> call = queued.poll(); call != null; call = queued.poll()) {
      if (failure == null) {
        call.complete();
      } else {
        call.completeExceptionally(failure);
      }
    }
  }
}
