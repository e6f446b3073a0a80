package dev.carpool.jedis.internal.handle;

import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.jedis.internal.node.Leaks;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.jedis.internal.node.Pin;
import dev.carpool.jedis.internal.node.PinRequest;
import dev.carpool.jedis.internal.node.Timeouts;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.flow.ReplicaWait;
import dev.carpool.redis.time.Nanos;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisRedirectionException;
import redis.clients.jedis.util.SafeEncoder;

/**
 * Decides which socket each of one handle's commands takes. Nothing announces a pipeline, so a
 * shareable command is held back: if a read comes next it is shared, and if another send comes next
 * both go to a pinned socket. A socket stays pinned while it owes a reply or holds state. The order
 * is kept because a command is shared only when every earlier one has been answered.
 */
final class Router {
  // A command that comes later than this makes its own attempt.
  private static final long FRESH = Nanos.ofMillis(250);

  /** A borrow's failure to get a socket, which its first command may outlast. */
  private record Deferred(CommandNotSentException failure, long at) {}

  private final Route route;
  private final boolean batching;
  private final Leaks.@Nullable Ticket ticket;
  private final WaitFence fence = new WaitFence();
  private final Writes writes = new Writes();
  private @Nullable Command held;
  private @Nullable Deferred deferred;
  // The subscription that took the pin, until it is answered.
  private @Nullable Command subscription;
  // Volatile, since closing or disconnecting from another thread is how a blocked call is ended.
  private volatile @Nullable Pin pin;
  private volatile boolean closed;

  Router(Route route, Leaks.@Nullable Ticket ticket) {
    this.route = route;
    this.batching = route.fleet().batching();
    this.ticket = ticket;
  }

  Command classify(CommandArguments arguments) {
    return route.fleet().classify(arguments, route.node().address());
  }

  /**
   * Accepts a command.
   *
   * @param mayShare false if the command is known to be the first of several
   * @param start when the call began, or {@link Wire#FROM_FIRST_WAIT}
   */
  void send(Command command, boolean mayShare, Timeouts timeouts, long start) {
    if (ticket != null) {
      ticket.onUse();
    }
    if (pin == null
        && held == null
        && batching
        && (command.trait() == CommandTrait.UNWATCH
            || (mayShare
                && (command.trait().isShareable() || command.trait() == CommandTrait.WAIT)))) {
      held = command;
      return;
    }
    sendHeld(timeouts, start);
    sendPinned(command, false, timeouts, start);
  }

  void flush(Timeouts timeouts, long start) {
    Pin pinned = pin;
    if (pinned != null) {
      // A whole call was admitted a moment ago; a pipeline may have been filled long since.
      if (writes.unflushed() != null || start == Wire.FROM_FIRST_WAIT) {
        stayOn(pinned, null, start);
        writes.onFlushed();
      }
      pinned.flush(timeouts);
    }
  }

  /**
   * Returns the next reply or error reply.
   *
   * @param mayShare false if the handle's timeouts are not the pool's
   */
  @Nullable Object read(boolean mayShare, Timeouts timeouts, long start) {
    Command command = held;
    if (command != null) {
      held = null;
      if (command.trait() == CommandTrait.UNWATCH || (mayShare && command.trait().isShareable())) {
        return share(command, orNow(start));
      }
      Object answer = sendPinned(command, true, timeouts, start);
      if (answer != null) {
        return answer;
      }
      flush(timeouts, start);
    }
    Pin pinned = pin;
    if (pinned == null) {
      throw new JedisConnectionException("No reply is due on this connection");
    }
    Object reply = fence.read(pinned, timeouts);
    Command write = writes.onReply(pinned.nextReply());
    if (write != null && !(writes.unanswered() == null && tookNothing(write, reply))) {
      route.confirm(pinned.node(), write, start);
    }
    Node target = redirect(reply);
    Command opener = subscription;
    subscription = null;
    if (target != null && opener != null) {
      return resubscribe(opener, target, timeouts, start);
    }
    if (batching && pinned.isSpent()) {
      unpin(true);
    }
    return reply;
  }

  private static boolean tookNothing(Command command, @Nullable Object reply) {
    return reply == null && command.trait() == CommandTrait.BLOCKING;
  }

  private @Nullable Object share(Command command, long start) {
    // Jedis sends this after a transaction. A handle without a socket watches nothing.
    if (command.trait() == CommandTrait.UNWATCH) {
      return SafeEncoder.encode("OK");
    }
    Node node = route.admit(command, start);
    fence.onShared(command, node, start);
    Object reply;
    try {
      reply = node.share(command, start);
    } catch (CommandNotSentException refusal) {
      if (route.node().equals(node)) {
        throw refusal;
      }
      return share(command, start);
    }
    if (command.trait() != CommandTrait.READ) {
      route.confirm(node, command, start);
    }
    redirect(reply);
    return reply;
  }

  private @Nullable Node redirect(@Nullable Object reply) {
    return reply instanceof JedisRedirectionException moved ? route.redirect(moved) : null;
  }

  /** Jedis picks the node for a shard channel from the slot map, and follows no redirect. */
  private @Nullable Object resubscribe(
      Command command, Node target, Timeouts timeouts, long start) {
    unpin(false);
    pin(target, new PinRequest(command, start, timeouts, null)).send(command, timeouts);
    flush(timeouts, start);
    return read(false, timeouts, start);
  }

  private void sendHeld(Timeouts timeouts, long start) {
    Command command = held;
    if (command != null) {
      held = null;
      sendPinned(command, false, timeouts, start);
    }
  }

  /**
   * Sends a command on the pin, and returns null.
   *
   * @param awaited whether its reply is read next; a WAIT that other sockets have answered is then
   *     not sent, and their answer is returned
   */
  private @Nullable Object sendPinned(
      Command given, boolean awaited, Timeouts timeouts, long start) {
    Command command = given;
    Object answer = null;
    ReplicaWait wait = fence.request(command);
    if (wait != null) {
      answer = askOtherSockets(command, wait, timeouts, start);
      if (awaited && answer != null) {
        return answer;
      }
      command = fence.rest(command, wait);
    }
    long from = wait == null ? start : Wire.FROM_FIRST_WAIT;
    Pin pinned = pin;
    if (pinned == null || pinned.isSpent()) {
      pinned = begin(command, timeouts, from);
    } else {
      stayOn(pinned, command, start);
    }
    fence.onPinned(command, pinned, answer);
    pinned.send(command, timeouts);
    writes.onSent(command, pinned.nextCommand());
    return null;
  }

  private @Nullable Object askOtherSockets(
      Command command, ReplicaWait wait, Timeouts timeouts, long start) {
    Pin pinned = pin;
    // Two callers that each held the socket that the other needs would wait for each other.
    if (pinned != null && pinned.isSpent()) {
      unpin(true);
      pinned = null;
    }
    Node node = pinned != null ? pinned.node() : route.admit(command, start);
    try {
      return fence.askOthers(wait, node, pinned, timeouts);
    } catch (CommandNotSentException refusal) {
      throw withUnansweredWrites(refusal);
    }
  }

  /** Returns the pin for a command that depends on no earlier one. */
  private Pin begin(Command command, Timeouts timeouts, long start) {
    // Without batching the handle has a socket already, which readers can use meanwhile.
    if (pin != null && route.delays(command)) {
      unpin(true);
    }
    Node node = route.admit(command, start);
    Pin pinned = pin;
    if (pinned == null || !pinned.node().equals(node)) {
      unpin(false);
      PinRequest request = new PinRequest(command, start, timeouts, null);
      failIfDeferred(request);
      pinned = pin(node, request);
    }
    subscription = command.trait() == CommandTrait.SUBSCRIPTION ? command : null;
    return pinned;
  }

  /** Any send may push out the buffer, so the writes in that are admitted again along with it. */
  private void stayOn(Pin pinned, @Nullable Command next, long start) {
    Command write = next != null && writes.counts(next) ? next : writes.unflushed();
    try {
      // Reads that have begun may end on a former primary, as on stock.
      if (!route.continues(pinned.node(), write, start)
          && !((next == null || next.trait() == CommandTrait.READ) && pinned.isInReadPipeline())) {
        throw new CommandNotSentException(
            "%s was not sent: the primary changed from %s to %s, and this handle had a transaction, pipeline or other state on the old one"
                .formatted(
                    next != null ? next : "The rest of the buffer",
                    pinned.node().address(),
                    route.node().address()),
            null);
      }
    } catch (CommandNotSentException refusal) {
      throw withUnansweredWrites(refusal);
    }
  }

  /** A full buffer goes out by itself, so any unanswered write may have left. */
  private JedisConnectionException withUnansweredWrites(CommandNotSentException refusal) {
    Command unanswered = writes.unanswered();
    return unanswered == null
        ? refusal
        : new OutcomeUnknownException(
            unanswered + " has no reply, outcome unknown. " + refusal.getMessage(), null);
  }

  /**
   * Takes a socket before the first command, as the classic pool does. Where that command decides
   * how long to wait, the failure is left to it.
   */
  void pinAhead(@Nullable Duration maxWait) {
    Node node = route.node();
    try {
      pin(node, new PinRequest("A command", Wire.FROM_FIRST_WAIT, null, maxWait));
    } catch (CommandNotSentException failure) {
      if (maxWait != null || !node.mightWaitOn(failure)) {
        throw failure;
      }
      deferred = new Deferred(failure, Nanos.now());
    }
  }

  private void failIfDeferred(PinRequest request) {
    Deferred earlier = deferred;
    deferred = null;
    if (earlier != null
        && Nanos.now() - earlier.at < FRESH
        && !request.outlasts(route.fleet().client().socketTimeout())) {
      throw earlier.failure;
    }
  }

  /** Takes a socket of the node, or of the one that replaces it meanwhile. */
  Pin pin(Node node, PinRequest request) {
    Pin pinned;
    try {
      pinned = node.pin(this, request);
    } catch (CommandNotSentException refusal) {
      if (!node.isClosed() || route.node().equals(node)) {
        throw refusal;
      }
      return pin(route.node(), request);
    }
    if (!route.continues(node, null, request.start())) {
      pinned.abort();
      return pin(route.node(), request);
    }
    pin = pinned;
    if (closed) {
      unpin(true);
      throw new CommandNotSentException(
          request.purpose() + " was not sent: the handle is closed", null);
    }
    if (ticket != null) {
      ticket.setPin(pinned);
    }
    return pinned;
  }

  /** Says that the handle goes on from another one, whose writes a WAIT must cover. */
  void onEarlierWrites() {
    fence.onEarlierWrites();
  }

  /** A late reply to a subscriber's other threads may still come, so its socket is not reused. */
  void unpinIfUnsubscribed() {
    Pin pinned = pin;
    if (batching && pinned != null && pinned.isUnsubscribed()) {
      unpin(false);
    }
  }

  /** Drops what is not yet sent, and gives up the socket if there is one. */
  void unpin(boolean reuse) {
    held = null;
    Pin pinned = pin;
    if (pinned == null) {
      return;
    }
    pin = null;
    writes.clear();
    fence.onUnpinned();
    if (ticket != null) {
      ticket.setPin(null);
    }
    if (reuse) {
      pinned.release();
    } else {
      pinned.abort();
    }
  }

  /** Tells whether the handle has nothing that a failure could take from it. */
  boolean isEmpty() {
    return pin == null && held == null;
  }

  boolean isClosed() {
    return closed;
  }

  void close() {
    closed = true;
    unpin(true);
    if (ticket != null) {
      ticket.close();
    }
  }

  private static long orNow(long start) {
    return start == Wire.FROM_FIRST_WAIT ? Nanos.now() : start;
  }
}
