package app;

import dev.carpool.jedis.JedisCarpool;
import redis.clients.jedis.RedisClient;

/** Writes a key through Carpool and prints what it reads back. */
public class Main {
  public static void main(String[] args) {
    try (RedisClient client = JedisCarpool.standalone(args[0]).client()) {
      client.set("greeting", "hello from jedis-app");
      System.out.println(client.get("greeting"));
    }
  }
}
