package dev.carpool.bench.driver;

import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;

/** Redisson with its default pool, and plain strings in place of its serializing codec. */
public final class RedissonDriver implements Driver {

  private final RedissonClient client;

  public RedissonDriver(Endpoint endpoint) {
    Config config = new Config().setCodec(StringCodec.INSTANCE);
    config
        .useSingleServer()
        .setAddress("redis://" + Endpoint.HOST + ":" + endpoint.port())
        .setClientName(endpoint.clientName());
    client = Redisson.create(config);
  }

  @Override
  public @Nullable String get(String key) {
    return client.<String>getBucket(key).get();
  }

  @Override
  public String set(String key, String value) {
    // Redisson hides the status reply, and throws if it is an error.
    client.getBucket(key).set(value);
    return "OK";
  }

  @Override
  public void close() {
    client.shutdown();
  }
}
