package dev.carpool.bench.driver;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client that runs every workload. */
public interface FullDriver extends Driver {

  int POP_SECONDS = 1;

  List<?> mget(String[] keys);

  Map<?, ?> hgetAll(String key);

  Object eval(String script, String key);

  /** One GET after another, keeping the connection where the client has such a notion. */
  List<?> getOnOneBorrow(String[] keys);

  List<?> getPipelined(String[] keys);

  /** WATCH, GET, MULTI, SET, EXEC. Returns the value read, and whether the SET was committed. */
  List<?> swap(String key, String value);

  void publish(String channel, String message);

  /** Returns, once the server has confirmed the subscription, the action that ends it. */
  Runnable subscribe(String channel, Consumer<String> listener);

  void push(String queue, String job);

  /** BLPOP for up to {@link #POP_SECONDS}. */
  @Nullable String pop(String queue);
}
