package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.wire.Wire;
import java.util.List;
import redis.clients.jedis.BuilderFactory;

/** What a server says it is. */
public enum Role {
  PRIMARY,
  REPLICA,
  /** It did not say. */
  UNKNOWN;

  /** Asks with HELLO, which every user may send; ACLs commonly forbid ROLE and INFO. */
  public static Role behind(Wire wire, long timeout) {
    if (!(wire.call(List.of("HELLO"), timeout) instanceof List<?> hello)) {
      return UNKNOWN;
    }
    Object role = BuilderFactory.ENCODED_OBJECT_MAP.build(hello).get("role");
    return "replica".equals(role) ? REPLICA : "master".equals(role) ? PRIMARY : UNKNOWN;
  }
}
