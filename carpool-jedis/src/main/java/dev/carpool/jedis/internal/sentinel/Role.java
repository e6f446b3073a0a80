package dev.carpool.jedis.internal.sentinel;

import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Scout;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisException;

/** What a server says it is. */
enum Role {
  PRIMARY,
  REPLICA,
  /** It did not say. */
  UNKNOWN;

  /** Unlike ROLE and INFO, this is open to every user. Without arguments it changes nothing. */
  static final String QUESTION = "HELLO";

  static Role in(@Nullable Object answer) {
    if (!(answer instanceof List<?>)) {
      return UNKNOWN;
    }
    Object role = BuilderFactory.ENCODED_OBJECT_MAP.build(answer).get("role");
    return "replica".equals(role) ? REPLICA : "master".equals(role) ? PRIMARY : UNKNOWN;
  }

  static Role of(HostAndPort server, Fleet fleet) {
    try (Scout scout = fleet.scout(server)) {
      return in(scout.ask(QUESTION));
    } catch (JedisException reportedByTheFirstCommand) {
      return UNKNOWN;
    }
  }
}
