package dev.carpool.spring;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import java.util.List;
import org.springframework.context.Lifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** A connection factory on Carpool, for either driver. */
public interface CarpoolConnectionFactory extends RedisConnectionFactory, Lifecycle {
  /** Returns the pool settings: those of the client configuration, unless others were set. */
  PoolConfig getCarpoolConfig();

  /** Sets the pool settings, which take effect at the next start. */
  void setCarpoolConfig(PoolConfig config);

  /**
   * Declares module commands and renamed ones that are quick and change nothing, from the next
   * start. It is needed only where the server will not say what they are.
   *
   * @throws IllegalArgumentException for a command of Redis itself, or one declared as a write
   */
  void setReadCommands(String... names);

  /**
   * As {@link #setReadCommands}, for quick commands that may change data and leave no state on the
   * connection.
   */
  void setWriteCommands(String... names);

  /** Returns the open pools, for statistics and sizing advice; none while stopped. */
  List<Carpool<?>> pools();

  /** Returns what is in effect, in one line without secrets. */
  String describe();
}
