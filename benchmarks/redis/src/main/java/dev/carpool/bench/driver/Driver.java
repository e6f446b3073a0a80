package dev.carpool.bench.driver;

import org.jspecify.annotations.Nullable;

/** A client's synchronous API, called as its own manual shows. Thread-safe. */
public interface Driver extends AutoCloseable {

  @Nullable String get(String key);

  /** Returns the server's status reply. */
  String set(String key, String value);

  @Override
  void close();
}
