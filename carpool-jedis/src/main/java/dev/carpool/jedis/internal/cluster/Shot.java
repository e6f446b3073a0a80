package dev.carpool.jedis.internal.cluster;

import dev.carpool.jedis.internal.handle.Handle;
import dev.carpool.jedis.internal.wire.Command;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.util.SafeEncoder;

/** One command of a pipeline, and how its latest attempt ended. */
final class Shot {
  /** The outcome of a command until an attempt at it has ended. */
  static final Object UNFINISHED = new Object();

  private final List<Object> keys;
  final Command command;
  final int slot;
  final Course course;

  /** Where it was sent in this round; null if it was not. */
  @Nullable Member sentTo;

  /** The reply, or the {@link JedisException} in its place. */
  @Nullable Object outcome = UNFINISHED;

  Shot(Command command, Topology topology, RetryLimits limits) {
    this.command = command;
    this.slot = Topology.slotOf(command.arguments());
    this.course = new Course(topology, slot, limits);
    // Jedis copies the arguments, but lists the caller's own arrays as keys, and those may change.
    this.keys =
        command.arguments().getKeys().stream()
            .map(key -> key instanceof byte[] raw ? raw.clone() : key)
            .toList();
  }

  List<ByteBuffer> keys() {
    return keys.stream()
        .map(key -> key instanceof byte[] raw ? raw : SafeEncoder.encode((String) key))
        .map(ByteBuffer::wrap)
        .toList();
  }

  /**
   * Sends commands to one member, and gives each its outcome.
   *
   * @param start what the wait for a socket counts from
   */
  static void fire(Member member, List<Shot> shots, long start) {
    Shot first = shots.get(0);
    if (shots.size() > 1 || first.course.isAsking() || !first.command.trait().isShareable()) {
      firePinned(member, shots, start);
      return;
    }
    try {
      first.outcome =
          Handle.call(
              member,
              new CommandObject<>(first.command.arguments(), BuilderFactory.RAW_OBJECT),
              start);
    } catch (JedisException failure) {
      first.outcome = failure;
    }
  }

  private static void firePinned(Member member, List<Shot> shots, long start) {
    int answered = 0;
    try (Handle handle = Handle.forPipeline(member, start)) {
      for (Shot shot : shots) {
        if (shot.course.isAsking()) {
          handle.sendCommand(Protocol.Command.ASKING);
        }
        handle.sendCommand(shot.command.arguments());
      }
      for (Shot shot : shots) {
        if (shot.course.isAsking()) {
          next(handle);
        }
        shot.outcome = next(handle);
        answered++;
      }
    } catch (JedisException failure) {
      // A handle says "not sent" only if no reply is owed, so that holds for all the rest.
      shots.subList(answered, shots.size()).forEach(shot -> shot.outcome = failure);
    }
  }

  private static @Nullable Object next(Handle handle) {
    try {
      return handle.getOne();
    } catch (JedisDataException error) {
      return error;
    }
  }
}
