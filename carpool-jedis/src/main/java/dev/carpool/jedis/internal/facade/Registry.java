package dev.carpool.jedis.internal.facade;

import dev.carpool.jedis.internal.node.Fleet;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the fleet behind a pool or client, since Jedis's clients cannot be subclassed. */
public final class Registry {
  // A fleet never refers to its pool or client, so an entry goes when that does.
  private static final Map<Object, Fleet> FLEETS = Collections.synchronizedMap(new WeakHashMap<>());

  private Registry() {}

  public static <T> T register(T poolOrClient, Fleet fleet) {
    FLEETS.put(poolOrClient, fleet);
    return poolOrClient;
  }

  public static @Nullable Fleet find(Object poolOrClient) {
    return FLEETS.get(poolOrClient);
  }
}
