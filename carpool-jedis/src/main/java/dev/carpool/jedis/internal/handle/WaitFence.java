package dev.carpool.jedis.internal.handle;

import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.jedis.internal.node.Pin;
import dev.carpool.jedis.internal.node.Timeouts;
import dev.carpool.jedis.internal.node.WaitRun;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.flow.ReplicaWait;
import dev.carpool.redis.flow.WriteRecord;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Keeps WAIT and WAITAOF honest for one handle. The server counts only the writes of the socket
 * that asks. So unless all of the handle's writes took its pin, the sockets that did take them are
 * asked first, and their answer caps the pin's.
 */
final class WaitFence {
  private static final int OUTSIDE = -1;

  /** Another socket's answer, for a reply of the pin or for an element of EXEC's. */
  private record Cap(long reply, int element, Object answer) {}

  private long writers;
  // Where the first write since the last WAIT went.
  private @Nullable Node writtenTo;
  private long writtenAt;
  private boolean wroteOnPin;
  private boolean wroteElsewhere;
  // How many commands MULTI has queued.
  private int queued = OUTSIDE;
  private @Nullable Queue<Cap> caps;
  private @Nullable List<Cap> awaitingExec;

  void onShared(Command command, Node node, long start) {
    wroteElsewhere |= noteWrite(command, node, start);
  }

  void onEarlierWrites() {
    wroteElsewhere = true;
    writers = WriteRecord.ANYONE;
  }

  void onUnpinned() {
    wroteElsewhere |= wroteOnPin;
    wroteOnPin = false;
    queued = OUTSIDE;
    caps = null;
    awaitingExec = null;
  }

  /** Returns the WAIT to put to other sockets first, or null if the pin's answer will do. */
  @Nullable ReplicaWait request(Command command) {
    return command.trait() != CommandTrait.WAIT || (wroteOnPin && !wroteElsewhere)
        ? null
        : ReplicaWait.of(command, queued == OUTSIDE, Nanos::now);
  }

  /** Returns the other sockets' answer or error reply, or null if none has to be asked. */
  @Nullable Object askOthers(ReplicaWait request, Node node, @Nullable Pin own, Timeouts timeouts) {
    Node earlier = writtenTo;
    writtenTo = null;
    if (earlier != null && !earlier.equals(node)) {
      throw new CommandNotSentException(
          "WAIT was not sent: the server that took this handle's writes may be gone", null);
    }
    long caller = writers | WriteRecord.currentWriter();
    return new WaitRun(node, request, timeouts, caller, writers == 0)
        .run(own, earlier == null ? Nanos.NEVER : writtenAt);
  }

  /** Returns the WAIT for the pin: with the time that is left, unless it is inside MULTI. */
  Command rest(Command wait, ReplicaWait request) {
    return queued == OUTSIDE ? Command.ofBytes(request.next()) : wait;
  }

  /** Notes a command that is about to be sent on the pin, and the answer that caps its reply. */
  void onPinned(Command command, Pin pin, @Nullable Object cap) {
    if (cap != null && queued == OUTSIDE) {
      add(new Cap(pin.nextCommand(), OUTSIDE, cap));
    } else if (cap != null) {
      awaitingExec = awaitingExec == null ? new ArrayList<>() : awaitingExec;
      awaitingExec.add(new Cap(0, queued, cap));
    }
    switch (command.trait()) {
      case MULTI -> queued = Math.max(queued, 0);
      case EXEC, DISCARD -> {
        if (awaitingExec != null) {
          awaitingExec.forEach(one -> add(new Cap(pin.nextCommand(), one.element, one.answer)));
          awaitingExec = null;
        }
        queued = OUTSIDE;
      }
      case WATCH -> {}
      default -> queued += queued == OUTSIDE ? 0 : 1;
    }
    wroteOnPin |= noteWrite(command, pin.node(), pin.since());
  }

  private void add(Cap cap) {
    caps = caps == null ? new ArrayDeque<>() : caps;
    caps.add(cap);
  }

  /** Reads the borrower's next reply from the pin. */
  @Nullable Object read(Pin pin, Timeouts timeouts) {
    long number = pin.nextReply();
    Object reply = pin.read(timeouts);
    while (caps != null && !caps.isEmpty() && caps.element().reply == number) {
      Cap cap = caps.remove();
      if (cap.element == OUTSIDE) {
        reply = WaitRun.least(reply, cap.answer);
      } else if (reply instanceof List<?> results && cap.element < results.size()) {
        List<@Nullable Object> capped = new ArrayList<>(results);
        capped.set(cap.element, WaitRun.least(results.get(cap.element), cap.answer));
        reply = capped;
      }
    }
    return reply;
  }

  private boolean noteWrite(Command command, Node node, long notBefore) {
    if (!command.trait().mayWrite()) {
      return false;
    }
    writers |= WriteRecord.currentWriter();
    if (writtenTo == null) {
      writtenTo = node;
      writtenAt = notBefore;
    }
    return true;
  }
}
