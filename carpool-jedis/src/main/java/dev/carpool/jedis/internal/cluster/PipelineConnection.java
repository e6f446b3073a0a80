package dev.carpool.jedis.internal.cluster;

import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.jedis.internal.wire.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.JedisSocketFactory;

/**
 * The one connection of a {@code ClusterPipeline}. It has no socket: it collects commands, and runs
 * them as a {@link Volley} when their replies are asked for or enough have gathered.
 */
final class PipelineConnection extends Connection {
  // Commands are kept until they are answered, since a node may turn them away.
  private static final long MOST_BYTES = 4 << 20;
  private static final int MOST_COMMANDS = 16_384;
  private static final JedisSocketFactory NO_SOCKET =
      () -> {
        throw new UnsupportedOperationException("A cluster pipeline has no socket of its own");
      };

  private final Topology topology;
  private final RetryLimits limits;
  private final Semaphore helpers;
  private List<Shot> commands = new ArrayList<>();
  private long bytes;
  private List<@Nullable Object> replies = new ArrayList<>();

  PipelineConnection(Topology topology, RetryLimits limits, Semaphore helpers) {
    super(NO_SOCKET);
    this.topology = topology;
    this.limits = limits;
    this.helpers = helpers;
  }

  @Override
  public void sendCommand(CommandArguments arguments) {
    Command command = new Command(arguments);
    // Before it is added: if this throws, Jedis expects no reply to it.
    if (bytes >= MOST_BYTES || commands.size() >= MOST_COMMANDS) {
      run();
    }
    commands.add(new Shot(command, topology, limits));
    bytes += command.bytes();
  }

  /** Returns a reply or an error for each command since the last call. */
  @Override
  @SuppressWarnings(
      "NullAway") // A nil reply is null here, as in the method of Jedis that this overrides.
  public List<@Nullable Object> getMany(int count) {
    run();
    List<@Nullable Object> all = replies;
    replies = new ArrayList<>();
    if (all.size() != count) {
      // Jedis pairs them by counting, and drops a connection that throws this.
      throw new OutcomeUnknownException(
          "An earlier error cut the pipeline short, outcome unknown", null);
    }
    return all;
  }

  private void run() {
    // Taken first: whatever is thrown, no command is sent a second time.
    List<Shot> taken = commands;
    commands = new ArrayList<>();
    bytes = 0;
    Volley volley = new Volley(topology, helpers, taken);
    try {
      volley.run();
    } finally {
      replies.addAll(volley.replies());
    }
  }
}
