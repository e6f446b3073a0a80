package dev.carpool.jedis.internal.cluster;

import dev.carpool.jedis.internal.handle.Handle;
import dev.carpool.jedis.internal.wire.Command;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/** One command of a pipeline, and how its latest attempt ended. */
final class Shot {
  final Command command;
  final int slot;
  final Course course;

  /** Where it was sent in this round; null if it was not. */
  @Nullable Member sentTo;

  /** The reply, or the {@link JedisException} in its place. */
  @Nullable Object outcome;

  Shot(Command command, Topology topology, int maxRedirects, Object untried) {
    this.command = command;
    this.slot = Topology.slotOf(command.arguments());
    this.course = new Course(topology, slot, maxRedirects);
    this.outcome = untried;
  }

  /** Sends commands to one member on one socket, and gives each its outcome. */
  static void fire(Member member, List<Shot> shots) {
    int answered = 0;
    try (Handle handle = Handle.open(member)) {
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
