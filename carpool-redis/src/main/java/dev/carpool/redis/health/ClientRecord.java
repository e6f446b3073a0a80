package dev.carpool.redis.health;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the server knows of one connection: a line of CLIENT LIST or CLIENT INFO.
 *
 * @param address where the server sees it come from; with the id, it is unique across servers
 * @param received changes whenever bytes reach the server while the connection is blocked
 */
record ClientRecord(String id, String address, boolean blocked, String received) {
  /** Returns null unless the line is in the form of Redis and Valkey, whose ways are relied on. */
  static @Nullable ClientRecord parse(@Nullable String line) {
    Map<String, String> fields = new HashMap<>();
    for (String field : String.valueOf(line).strip().split(" ", -1)) {
      String[] pair = field.split("=", 2);
      fields.putIfAbsent(pair[0], pair.length < 2 ? "" : pair[1]);
    }
    String id = fields.get("id");
    String address = fields.get("addr");
    if (id == null || address == null || !fields.containsKey("argv-mem")) {
      return null;
    }
    return new ClientRecord(
        id,
        address,
        fields.getOrDefault("flags", "").contains("b"),
        fields.get("qbuf") + "/" + fields.get("tot-net-in"));
  }

  boolean isSameClient(ClientRecord other) {
    return id.equals(other.id) && address.equals(other.address);
  }
}
