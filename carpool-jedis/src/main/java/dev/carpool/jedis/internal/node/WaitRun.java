package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Dialer;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.flow.ReplicaWait;
import dev.carpool.redis.flow.WriteRecord;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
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
  private static final long LONGEST_WAIT = Nanos.ofMillis(2000);
  private static final long POLL = Nanos.ofMillis(1) / 4;

  /** A write that is still to be covered. Another thread's is covered if its socket is idle. */
  private record Debt(WriteLog.Entry socket, long write, boolean own) {}

  private final Node node;
  private final ReplicaWait request;
  private final Timeouts timeouts;
  private final List<Debt> debts = new ArrayList<>();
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

  /** Tells whether a socket with the caller's writes was closed after the given epoch had ended. */
  public boolean lostWritesSince(int epoch, long firstWrite) {
    return debts.stream()
        .anyMatch(
            debt -> debt.own && debt.write >= firstWrite && debt.socket.closedInEpoch() > epoch);
  }

  /**
   * Returns the least answer, an error reply, or null if no socket had to be asked.
   *
   * @param own the caller's pin, which is asked afterwards
   */
  public @Nullable Object run(@Nullable Pin own) {
    if (own != null) {
      debts.removeIf(debt -> covers(own.wire(), debt));
    }
    long began = Nanos.now();
    boolean offsetsAsked = false;
    while (!debts.isEmpty() && error == null) {
      if (askOneSocket()) {
        continue;
      }
      long now = Nanos.now();
      debts.removeIf(debt -> !debt.own || now - debt.write > WriteLog.HORIZON || isKnown(debt));
      boolean anyOpen = debts.stream().anyMatch(debt -> isOpen(debt.socket));
      if (debts.isEmpty()) {
        break;
      } else if (!offsetsAsked && (!anyOpen || now - began >= BEFORE_OFFSETS)) {
        offsetsAsked = true;
        askOffsets();
      } else if (offsetsAsked
          && (!anyOpen || now >= Math.min(request.deadline(), began + LONGEST_WAIT))) {
        debts.clear();
        note(request.none());
      } else {
        LockSupport.parkNanos(POLL);
      }
    }
    return error != null ? error : least == null ? null : toJedis(least);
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

  private void askOffsets() {
    CompletableFuture<ControlConnection> connecting =
        node.fleet().connector(node.address()).connect().toCompletableFuture();
    try {
      Reply answer = connecting.thenCompose(request::byOffsets).get();
      if (answer.text() != null) {
        settle(List.copyOf(debts), answer);
      }
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw node.failures.notSent("WAIT", "the caller was interrupted", interrupt);
    } catch (ExecutionException failure) {
      throw node.failures.notSent("WAIT", String.valueOf(failure.getCause()), failure.getCause());
    } finally {
      var _ = connecting.thenAccept(ControlConnection::close);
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
