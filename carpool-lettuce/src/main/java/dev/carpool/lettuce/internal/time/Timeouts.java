package dev.carpool.lettuce.internal.time;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.EncodedCommand;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.redis.Commands;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.TimeoutOptions.TimeoutSource;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * How long a command may take. As Lettuce's timeout source it exempts every {@link Call}, which
 * keeps its own deadline, and answers for the other commands by the same rule.
 */
public final class Timeouts extends TimeoutSource {
  /** The least time for a command that waits on its own caller, to flush or to commit. */
  public static final long CALLER_PACED_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** No deadline: so far off that it never comes, and near enough that sums do not overflow. */
  public static final long NONE = TimeUnit.DAYS.toNanos(30 * 365);

  private final @Nullable TimeoutSource usersSource;
  private final Duration clientTimeout;
  private final boolean expiresCommands;
  private final CommandCatalog catalog;

  public Timeouts(TimeoutOptions users, Duration clientTimeout, CommandCatalog catalog) {
    this.expiresCommands = users.isTimeoutCommands();
    this.catalog = catalog;
    this.usersSource =
        users.isTimeoutCommands() && !users.isApplyConnectionTimeout() ? users.getSource() : null;
    this.clientTimeout = clientTimeout;
  }

  /** Tells whether commands time out. If not, only Lettuce's synchronous API stops waiting. */
  public boolean expiresCommands() {
    return expiresCommands;
  }

  public Duration clientTimeout() {
    return clientTimeout;
  }

  /** Tells a value that nobody set from one that was set to the same length. */
  @SuppressWarnings("ReferenceEquality") // Only the untouched default is that very object.
  public static boolean isUnset(Duration value, Duration libraryDefault) {
    return value == libraryDefault;
  }

  /** Returns the time for the command: its timeout plus what it asks to block, or {@link #NONE}. */
  public long nanos(RedisCommand<?, ?, ?> command, long blockMillis, Duration connectionTimeout) {
    long own =
        usersSource == null
            ? -1
            : usersSource.getTimeUnit().toNanos(usersSource.getTimeout(command));
    long timeout = own >= 0 ? own : TimeUnit.NANOSECONDS.convert(connectionTimeout);
    if (timeout == 0 || timeout >= NONE) {
      return NONE;
    }
    if (blockMillis == Commands.FOREVER) {
      return own < 0 && isUnset(connectionTimeout, RedisURI.DEFAULT_TIMEOUT_DURATION)
          ? NONE
          : timeout;
    }
    return timeout + Math.min(TimeUnit.MILLISECONDS.toNanos(blockMillis), NONE - timeout);
  }

  @Override
  public long getTimeout(RedisCommand<?, ?, ?> command) {
    if (Call.within(command) != null) {
      return 0;
    }
    EncodedCommand encoded = new EncodedCommand(command);
    long blockMillis = encoded.blockMillis(catalog.classify(encoded), catalog);
    long nanos = nanos(command, blockMillis, clientTimeout);
    return nanos == NONE ? 0 : nanos;
  }

  @Override
  public TimeUnit getTimeUnit() {
    return TimeUnit.NANOSECONDS;
  }
}
