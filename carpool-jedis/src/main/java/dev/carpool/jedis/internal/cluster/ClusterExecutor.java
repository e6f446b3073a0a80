package dev.carpool.jedis.internal.cluster;

import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.internal.handle.Handle;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.time.Nanos;
import java.time.Duration;
import redis.clients.jedis.CommandFlagsRegistry;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisClusterOperationException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisRedirectionException;
import redis.clients.jedis.executors.ClusterCommandExecutor;

/**
 * Jedis's executor, kept for its broadcasts and multi-key commands. Its retry loop would repeat a
 * write whose reply was lost, so it is shown only the failures of reads and "not sent". It is left
 * the commands without keys.
 */
public final class ClusterExecutor extends ClusterCommandExecutor {
  private final ClusterProvider cluster;
  private final Topology topology;

  public ClusterExecutor(ClusterProvider cluster, CommandFlagsRegistry flags) {
    super(
        cluster,
        cluster.limits().attempts(),
        Duration.ofNanos(cluster.limits().retryTime()),
        flags);
    this.cluster = cluster;
    this.topology = cluster.topology();
  }

  @Override
  protected <T> T execute(Connection connection, CommandObject<T> command) {
    if (connection instanceof Handle) {
      return onGivenNode(connection, command);
    }
    int slot = Topology.slotOf(command.getArguments());
    Member owner = topology.owner(slot);
    Member first = cluster.meansReplica(connection) ? owner.replica() : owner;
    long start = Nanos.now();
    try {
      return attempt(first, command, start);
    } catch (JedisException failure) {
      return persist(new Course(topology, slot, cluster.limits()), first, command, start, failure);
    }
  }

  private <T> T onGivenNode(Connection handle, CommandObject<T> command) {
    try {
      return handle.executeCommand(command);
    } catch (JedisConnectionException failure) {
      topology.markStale();
      throw failure instanceof CommandNotSentException
              || Course.isRepeatable(classify(command, handle.getHostAndPort()))
          ? failure
          : new JedisClusterOperationException(
              failure.getMessage(), failure, handle.getHostAndPort());
    } catch (JedisDataException error) {
      if (ErrorReply.of(error.getMessage()) == ErrorReply.READONLY) {
        topology.markStale();
      }
      throw error;
    }
  }

  private static <T> T attempt(Member member, CommandObject<T> command, long start) {
    member.pool().applySetters();
    return Handle.call(member, command, start);
  }

  private <T> T persist(
      Course course,
      Member first,
      CommandObject<T> command,
      long callStart,
      JedisException refusal) {
    Member member = first;
    JedisException failure = refusal;
    long start = callStart;
    Command classified = classify(command, first.address());
    int pauses = 0;
    while (true) {
      // A command that was blocked when its slot moved has not spent that time waiting its turn.
      if (pauses == 0
          && classified.trait() == CommandTrait.BLOCKING
          && !(failure instanceof CommandNotSentException)) {
        start = Nanos.now();
      }
      Course.Retry retry =
          Course.isRepeatable(classified)
              ? course.afterRead(member, failure)
              : course.after(member, failure);
      long deadline = course.deadline(member, start);
      if (retry == Course.Retry.NEVER
          || (retry == Course.Retry.AFTER_PAUSE && !Course.pause(pauses++, deadline))) {
        throw finalFailure(member, failure);
      }
      member = course.target();
      try {
        return attempt(
            member,
            course.isAsking() ? asking(command) : command,
            course.startOfAttempt(member, start));
      } catch (JedisException again) {
        failure = again;
      }
    }
  }

  private Command classify(CommandObject<?> command, HostAndPort node) {
    return topology.fleet().classify(command.getArguments(), node);
  }

  private static <T> CommandObject<T> asking(CommandObject<T> command) {
    return command.withPreProcessHook(handle -> handle.executeCommand(Protocol.Command.ASKING));
  }

  /**
   * As in Jedis, an error reply is thrown as it is, and anything else is the cause of this type.
   */
  private JedisException finalFailure(Member member, JedisException failure) {
    if (failure instanceof JedisRedirectionException) {
      return new JedisClusterOperationException(
          "The command did not run: it was still redirected (%s) at the end of maxRedirects (%d) or of the time for retries"
              .formatted(failure.getMessage(), cluster.limits().maxRedirects()),
          failure,
          member.address());
    }
    return failure instanceof JedisConnectionException
        ? new JedisClusterOperationException(failure.getMessage(), failure, member.address())
        : failure;
  }
}
