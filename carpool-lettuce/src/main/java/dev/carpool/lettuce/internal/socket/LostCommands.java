package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.EncodedCommand;
import dev.carpool.lettuce.internal.call.Transaction;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import dev.carpool.redis.flow.Replay;
import dev.carpool.redis.flow.Replay.Standing;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.protocol.RedisCommand;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The commands that a lost socket left unanswered. Each is sent again by {@link Replay}, or fails.
 */
final class LostCommands {
  private static final Logger LOG = LoggerFactory.getLogger(LostCommands.class);

  private final Supervisor supervisor;
  private final OwedReplies owed;
  private final List<RedisCommand<?, ?, ?>> commands;
  private boolean unrun;

  LostCommands(Supervisor supervisor, OwedReplies owed) {
    this.supervisor = supervisor;
    this.owed = owed;
    this.commands = owed.takeAll();
  }

  List<Call<?, ?, ?>> calls() {
    return commands.stream().<Call<?, ?, ?>>map(Call::within).filter(Objects::nonNull).toList();
  }

  /** Fails those that are not to be sent again, and returns the others. */
  List<RedisCommand<?, ?, ?>> settle(boolean mayResend, @Nullable Throwable cause) {
    boolean[] again = mayResend ? plan() : new boolean[commands.size()];
    List<RedisCommand<?, ?, ?>> resent = new ArrayList<>();
    for (int i = 0; i < again.length; i++) {
      RedisCommand<?, ?, ?> command = commands.get(i);
      Call<?, ?, ?> call = Call.within(command);
      if (again[i]) {
        resent.add(command);
        if (call != null) {
          prepareToResend(call);
        }
      } else if (call != null && call.trait() == CommandTrait.DISCARD && mayResend) {
        // The server has dropped the transaction with the socket.
        call.completeWithOk();
      } else {
        if (call != null) {
          call.fail("the connection was lost", cause);
        }
        command.completeExceptionally(
            new RedisConnectionException("The connection was lost; outcome unknown", cause));
      }
    }
    return resent;
  }

  /** As {@link #settle}, for commands of which the server is known to have run none. */
  List<RedisCommand<?, ?, ?>> settleUnrun() {
    unrun = true;
    return settle(true, null);
  }

  private void prepareToResend(Call<?, ?, ?> call) {
    call.allowResend();
    Transaction transaction = call.transaction();
    if (transaction != null) {
      transaction.unbind();
    } else if (Commands.name(call.arguments()).equals("XREADGROUP")) {
      LOG.warn(
          "{}: XREADGROUP is sent again, since its connection was lost. Entries in a lost reply"
              + " stay pending until they are claimed, or with NOACK are not delivered again",
          supervisor.name());
    }
  }

  private boolean[] plan() {
    try {
      Set<Transaction> unbegun = unbegunTransactions();
      return Replay.plan(commands.stream().map(command -> describe(command, unbegun)).toList());
    } catch (RuntimeException | OutOfMemoryError unreadable) {
      LOG.warn(
          "{}: a codec failed on a command that it had encoded", supervisor.name(), unreadable);
      return new boolean[commands.size()];
    }
  }

  /** Returns those of which no command was answered, and no EXEC was sent that could write. */
  private Set<Transaction> unbegunTransactions() {
    Set<Transaction> unbegun = new HashSet<>();
    Set<Transaction> writing = new HashSet<>();
    for (Call<?, ?, ?> call : calls()) {
      Transaction transaction = call.transaction();
      if (transaction == null) {
        continue;
      }
      if (transaction.beginsWith(call) && !transaction.isBroken()) {
        unbegun.add(transaction);
      }
      if (call.isInMulti() && call.trait() != CommandTrait.READ) {
        writing.add(transaction);
      }
      if (call.isAbandoned()
          || !isReplayable(call)
          || (call.trait() == CommandTrait.EXEC && writing.contains(transaction))) {
        unbegun.remove(transaction);
      }
    }
    return unbegun;
  }

  private Replay.Lost describe(RedisCommand<?, ?, ?> command, Set<Transaction> unbegun) {
    boolean awaited = OwedReplies.isAwaited(command) && isReplayable(command);
    Call<?, ?, ?> call = Call.within(command);
    if (call == null) {
      EncodedCommand encoded = new EncodedCommand(command);
      CommandTrait trait = supervisor.catalog().classify(encoded);
      boolean hasResult = trait != CommandTrait.SUBSCRIPTION && trait != CommandTrait.STICKY;
      awaited &= !(hasResult && owed.hasPartialOutput(command));
      return new Replay.Lost(encoded, trait, 0, awaited ? Standing.AWAITED : Standing.GIVEN_UP);
    }
    Standing standing;
    if (call.transaction() != null) {
      standing = unbegun.contains(call.transaction()) ? Standing.NOT_RUN : Standing.GIVEN_UP;
    } else {
      Standing waitedFor = unrun && !call.hasReplyBegun() ? Standing.NOT_RUN : Standing.AWAITED;
      standing = awaited && !call.hasPartialOutput() ? waitedFor : Standing.GIVEN_UP;
    }
    return new Replay.Lost(call.arguments(), call.trait(), call.caller(), standing);
  }

  private boolean isReplayable(RedisCommand<?, ?, ?> command) {
    return supervisor.holdsForReconnect(command);
  }
}
