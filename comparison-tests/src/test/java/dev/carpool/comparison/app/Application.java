package dev.carpool.comparison.app;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What an ordinary application does with Redis, in the usual idiom of its stack. The two sides
 * differ only in the lines that build the clients.
 */
public interface Application extends AutoCloseable {
  @Nullable String get(String key);

  void set(String key, String value);

  /** Adds one to a field of a hash. */
  void increment(String key, String field);

  /** As {@link #increment}, between WATCH of a key that nobody changes, MULTI and EXEC. */
  void incrementInTransaction(String key, String field);

  /** Sends a GET for each key before it reads any reply. */
  List<String> getAll(List<String> keys);

  /** Sends a command that the driver has no method for, and whose reply is a string. */
  String custom(String command, String key, String... arguments);

  /** BLPOP. */
  @Nullable String pop(String key, int seconds);

  /** Subscribes. It returns at once if the stack listens on threads of its own. */
  void subscribe(String channel, Consumer<String> listener);

  @Override
  void close();
}
