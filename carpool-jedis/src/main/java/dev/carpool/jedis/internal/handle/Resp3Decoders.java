package dev.carpool.jedis.internal.handle;

import java.util.Map;
import redis.clients.jedis.Builder;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.CommandObject;

/**
 * A {@code Jedis} that is built on a given connection picks RESP2's decoders. Most read either
 * protocol; this replaces the few that do not.
 */
final class Resp3Decoders {
  private static final Map<Builder<?>, Builder<?>> REPLACEMENTS =
      Map.of(
          BuilderFactory.TUPLE_LIST, BuilderFactory.TUPLE_LIST_RESP3,
          BuilderFactory.STRING_PAIR_LIST, BuilderFactory.STRING_PAIR_LIST_FROM_PAIRS,
          BuilderFactory.BINARY_PAIR_LIST, BuilderFactory.BINARY_PAIR_LIST_FROM_PAIRS);

  private Resp3Decoders() {}

  @SuppressWarnings("unchecked") // Each replacement builds the same type.
  static <T> CommandObject<T> adapt(CommandObject<T> command) {
    Builder<T> decoder = command.getBuilder();
    Builder<T> other = decoder == null ? null : (Builder<T>) REPLACEMENTS.get(decoder);
    return other == null ? command : new CommandObject<>(command.getArguments(), other);
  }
}
