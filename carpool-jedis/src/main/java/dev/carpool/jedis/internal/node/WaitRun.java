package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Dialer;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.flow.ReplicaWait;
import dev.carpool.redis.flow.Replication;
import dev.carpool.redis.flow.WriteRecord;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Puts one WAIT to the sockets that took a caller's writes, or to one that has certainly written
 * since. For a socket that is closed or stays in another's hands, the replicas' offsets answer.
 * Where they cannot, the answer is 0: never more than is true.
 */
public final class WaitRun {
  // How long a busy socket is waited for before the offsets are asked, and if they are denied.
  private static final long BEFORE_OFFSETS = Nanos.ofMillis(50);
  private static final long LONGEST_WAIT = Nanos.ofMillis(30_000);
  private static final long POLL = Nanos.ofMillis(1) / 4;
  private static final long LONGEST_POLL = Nanos.ofMillis(5);

  /** A write that is still to be covered. Another thread's is covered if its socket is idle. */
  private record Debt(WriteLog.Entry socket, long write, boolean own) {}

  private final Node node;
  private final ReplicaWait request;
  private final Timeouts timeouts;
  private final List<Debt> debts = new ArrayList<>();
  private boolean offsetsAsked;
  private long sameServerSince = Nanos.NEVER;
  private @Nullable Reply least;
  private @Nullable JedisDataException error;

  /**
   * Finds the sockets to ask.
   *
   * @param writers the caller, as {@link WriteRecord} knows it
   * @param othersToo whether the caller may be going on from another thread's writes
   */
  public WaitRun(
      Node node, ReplicaWait request, Timeouts timeouts, long writers, boolean othersToo) {
    this.node = node;
    this.request = request;
    this.timeouts = timeouts;
    for (WriteLog.Entry socket : node.writes.entries()) {
      long own = socket.writes().lastWrite(writers);
      long any = othersToo ? socket.writes().lastWrite(WriteRecord.ANYONE) : 0;
      if (own > 0) {
        debts.add(new Debt(socket, own, true));
      }
      if (any > own) {
        debts.add(new Debt(socket, any, false));
      }
    }
  }

  /**
   * Returns the least answer, an error reply, or null if no socket had to be asked.
   *
   * @param own the caller's pin, which is asked afterwards
   * @param firstWrite when the handle began the writes that this WAIT is for, if it knows
   */
  public @Nullable Object run(@Nullable Pin own, long firstWrite) {
    long latest = debts.stream().filter(Debt::own).mapToLong(Debt::write).max().orElse(0);
    long mattersFrom = Math.min(firstWrite, latest);
    long began = Nanos.now();
    debts.removeIf(debt -> debt.write < firstWrite && !isOpen(debt.socket) && isOld(debt, began));
    long pause = POLL;
    while (!debts.isEmpty() && error == null) {
      checkServer(mattersFrom);
      if (own != null) {
        debts.removeIf(debt -> covers(own.wire(), debt));
      }
      if (askOneSocket()) {
        continue;
      }
      long now = Nanos.now();
      debts.removeIf(debt -> !debt.own || isOld(debt, now) || isKnown(debt));
      boolean anyOpen = debts.stream().anyMatch(debt -> isOpen(debt.socket));
      if (debts.isEmpty()) {
        break;
      } else if (!offsetsAsked && (!anyOpen || now - began >= BEFORE_OFFSETS)) {
        askOffsets(anyOpen);
      } else if (offsetsAsked
          && (!anyOpen || now >= Math.min(request.deadline(), began + LONGEST_WAIT))) {
        giveUp();
      } else if (offsetsAsked && Thread.currentThread().isInterrupted()) {
        throw node.failures.notSent("WAIT", "the caller was interrupted", null);
      } else {
        LockSupport.parkNanos(pause);
        pause = Math.clamp((now - began) / 256, POLL, LONGEST_POLL);
      }
    }
    return error != null ? error : least == null ? null : toJedis(least);
  }

  private static boolean isOld(Debt debt, long now) {
    return now - debt.write > WriteLog.HORIZON;
  }

  /** If a socket with writes that matter was lost, the server may have lost them too. */
  private void checkServer(long mattersFrom) {
    OptionalLong oldest =
        debts.stream()
            .filter(debt -> debt.own && debt.write >= mattersFrom && debt.write < sameServerSince)
            .filter(debt -> !isOpen(debt.socket) && debt.socket.epoch() != node.epoch())
            .filter(debt -> debt.socket.writes().confirmed(debt.write, request) == null)
            .mapToLong(Debt::write)
            .min();
    if (oldest.isPresent()) {
      sameServerSince = oldest.getAsLong();
      long since = sameServerSince;
      if (!askServer(server -> Replication.hasBeenPrimarySince(server, since, Nanos::now))) {
        giveUp();
      }
    }
  }

  private void giveUp() {
    debts.clear();
    note(request.none());
  }

  /** Asks the idle socket that covers the most, and tells whether there was one. */
  private boolean askOneSocket() {
    record Candidate(Wire wire, long covered) {}
    List<Candidate> candidates = new ArrayList<>();
    for (WriteLog.Entry socket : node.writes.entries()) {
      Wire wire = socket.wire();
      if (wire != null) {
        candidates.add(new Candidate(wire, debts.stream().filter(d -> covers(wire, d)).count()));
      }
    }
    candidates.removeIf(candidate -> candidate.covered == 0);
    candidates.sort((a, b) -> Long.compare(b.covered, a.covered));
    for (Candidate candidate : candidates) {
      Pin pin = node.tryPin(this, candidate.wire);
      if (pin != null) {
        ask(pin);
        return true;
      }
    }
    return false;
  }

  private void ask(Pin pin) {
    Wire wire = pin.wire();
    List<Debt> covered = debts.stream().filter(debt -> covers(wire, debt)).toList();
    Object reply;
    try {
      pin.send(Command.ofBytes(request.next()), timeouts);
      pin.flush(timeouts);
      reply = pin.read(timeouts);
    } catch (JedisConnectionException failure) {
      if (Dialer.isSilence(failure) || node.isClosed() || Thread.currentThread().isInterrupted()) {
        throw failure;
      }
      return; // It was closed while idle, and is now treated as any closed socket.
    } finally {
      pin.release();
    }
    if (reply instanceof JedisDataException refusal) {
      error = refusal;
    } else {
      settle(covered, ControlWire.toReply(reply));
    }
  }

  /** While a socket is open and may yet come free, a failure to connect fails nothing. */
  private void askOffsets(boolean anyOpen) {
    offsetsAsked = true;
    try {
      Reply answer = askServer(request::byOffsets);
      if (answer.text() != null) {
        settle(List.copyOf(debts), answer);
      }
    } catch (JedisConnectionException failure) {
      if (!anyOpen || Dialer.isSilence(failure) || node.isClosed()) {
        throw failure;
      }
    }
  }

  private <T> T askServer(Function<ControlConnection, CompletionStage<T>> question) {
    CompletableFuture<ControlConnection> connecting =
        node.fleet().connector(node.address()).connect().toCompletableFuture();
    // As for any command, an earlier interrupt does not stop it.
    boolean interrupted = Thread.interrupted();
    try {
      return connecting.thenCompose(question).get();
    } catch (InterruptedException interrupt) {
      interrupted = true;
      throw node.failures.notSent("WAIT", "the caller was interrupted", interrupt);
    } catch (ExecutionException failure) {
      throw node.failures.notSent("WAIT", String.valueOf(failure.getCause()), failure.getCause());
    } finally {
      var _ = connecting.thenAccept(ControlConnection::close);
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void settle(List<Debt> covered, Reply answer) {
    note(answer);
    debts.removeAll(covered);
    if (request.isMetBy(answer)) {
      covered.forEach(debt -> debt.socket.writes().confirm(debt.write, answer));
    }
  }

  private boolean isKnown(Debt debt) {
    Reply earlier = debt.socket.writes().confirmed(debt.write, request);
    if (earlier != null) {
      note(earlier);
    }
    return earlier != null;
  }

  private void note(Reply answer) {
    least = least == null ? answer : ReplicaWait.least(least, answer);
  }

  private static boolean covers(Wire wire, Debt debt) {
    return wire.equals(debt.socket.wire()) || wire.writes().coversUpTo() > debt.write;
  }

  private static boolean isOpen(WriteLog.Entry socket) {
    Wire wire = socket.wire();
    return wire != null && wire.isOpen();
  }

  /** Returns the lesser of two of Jedis's replies to one WAIT, or the one that is an error. */
  public static @Nullable Object least(@Nullable Object reply, Object other) {
    if (reply instanceof JedisDataException || other instanceof JedisDataException) {
      return reply instanceof JedisDataException ? reply : other;
    }
    return toJedis(ReplicaWait.least(ControlWire.toReply(reply), ControlWire.toReply(other)));
  }

  private static Object toJedis(Reply answer) {
    List<Long> counts = ReplicaWait.counts(answer);
    return counts.size() == 1 ? counts.getFirst() : new ArrayList<Object>(counts);
  }
}
