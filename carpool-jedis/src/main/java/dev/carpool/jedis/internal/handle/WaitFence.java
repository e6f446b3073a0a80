package dev.carpool.jedis.internal.handle;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.jedis.internal.node.Pin;
import dev.carpool.jedis.internal.node.Timeouts;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.redis.CommandTrait;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.SafeEncoder;

/**
 * Keeps WAIT and WAITAOF honest for one handle. The server counts only the writes of the socket
 * that asks. So unless all of the handle's writes took that socket, a key is set and deleted on it
 * first: whatever has that write has all earlier ones.
 */
final class WaitFence {
  private static final String SUFFIX = "carpool-fence";

  private final Route route;
  private @Nullable Command lastWrite;
  // Where the first write since the last WAIT went.
  private @Nullable Node writtenTo;
  private int writtenInEpoch;
  private boolean wroteOnPin;
  private boolean wroteElsewhere;
  private boolean multiSent;
  // The numbers of the fences whose replies are still to be skipped.
  private @Nullable Queue<Long> fences;

  WaitFence(Route route) {
    this.route = route;
  }

  void onShared(Command command, Node node) {
    wroteElsewhere |= noteWrite(command, node);
  }

  void onEarlierWrites() {
    wroteElsewhere = true;
  }

  void onUnpinned() {
    wroteElsewhere |= wroteOnPin;
    wroteOnPin = false;
    multiSent = false;
    fences = null;
  }

  /** Sends a command on the pin, behind a fence if it needs one. */
  void send(Command command, Pin pin, Timeouts timeouts, long start) {
    CommandTrait trait = command.trait();
    if (trait == CommandTrait.WAIT) {
      pin.send(prepareWait(command, pin, timeouts, start), timeouts, start);
      return;
    }
    if (trait == CommandTrait.MULTI
        || trait == CommandTrait.EXEC
        || trait == CommandTrait.DISCARD) {
      multiSent = trait == CommandTrait.MULTI;
    }
    wroteOnPin |= noteWrite(command, pin.node());
    pin.send(command, timeouts, start);
  }

  /** Reads the borrower's next reply from the pin. */
  @Nullable Object read(Pin pin, Timeouts timeouts, long start) {
    Long fence = fences == null ? null : fences.peek();
    if (fences == null || fence == null || fence != pin.nextReply()) {
      return pin.read(timeouts, start);
    }
    fences.remove();
    Timeouts plain = new Timeouts(timeouts.socket(), timeouts.blocking(), false);
    Object set = pin.read(plain, start);
    pin.read(plain, start);
    Object reply = pin.read(timeouts, start);
    if (set instanceof JedisDataException refusal && !(reply instanceof JedisDataException)) {
      return new JedisDataException(
          "WAIT cannot vouch for writes that took other sockets, since its marker write was refused ("
              + refusal.getMessage()
              + "). Send the writes and WAIT in one pipeline, or use batching(false).",
          refusal);
    }
    return reply;
  }

  private boolean noteWrite(Command command, Node node) {
    if (!command.trait().mayWrite()) {
      return false;
    }
    if (lastWrite == null || !command.arguments().isKeyless()) {
      lastWrite = command;
    }
    if (writtenTo == null) {
      writtenTo = node;
      writtenInEpoch = node.epoch();
    }
    return true;
  }

  private Command prepareWait(Command wait, Pin pin, Timeouts timeouts, long start) {
    Node earlier = writtenTo;
    writtenTo = null;
    if (wroteOnPin && !wroteElsewhere) {
      return wait;
    }
    if (earlier != null && (earlier != pin.node() || earlier.epoch() != writtenInEpoch)) {
      throw new CommandNotSentException(
          wait + " was not sent: the server that took this handle's writes may be gone", null);
    }
    byte[] key = route.ownKey(fenceKey(wait));
    if (multiSent) {
      return zeros(wait, key);
    }
    if (fences == null) {
      fences = new ArrayDeque<>();
    }
    fences.add(pin.nextCommand());
    CommandArguments set = new CommandArguments(Protocol.Command.SET).add(key);
    pin.send(new Command(set.addObjects("", "PX", 1000)), timeouts, start);
    pin.send(new Command(new CommandArguments(Protocol.Command.DEL).add(key)), timeouts, start);
    return wait;
  }

  /** Inside MULTI it is too late for a fence, so a read that answers zeros takes the place. */
  private static Command zeros(Command wait, byte[] absentKey) {
    return new Command(
        wait.toString().equals("WAIT")
            ? new CommandArguments(Protocol.Command.EXISTS).add(absentKey)
            : new CommandArguments(Protocol.Command.SMISMEMBER).addObjects(absentKey, 0, 1));
  }

  /**
   * Returns a key with the prefix and the slot of the caller's own, which ACLs and shards allow.
   */
  private byte[] fenceKey(Command wait) {
    Command sample = wait.arguments().isKeyless() && lastWrite != null ? lastWrite : wait;
    List<Object> keys = sample.arguments().getKeys();
    if (keys.isEmpty()) {
      return SafeEncoder.encode(SUFFIX);
    }
    byte[] own = keys.get(0) instanceof byte[] raw ? raw : SafeEncoder.encode((String) keys.get(0));
    String key = new String(own, ISO_8859_1);
    return (key + "{" + key + "}:" + SUFFIX).getBytes(ISO_8859_1);
  }
}
