package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Runs the examples of docs/lettuce.md. */
class ManualTest extends Fixture {
  private final RedisServer server = closing(RedisServer.start());
  private final String url = server.url();

  @Test
  void sharedConnection() {
    try (StatefulRedisConnection<String, String> redis = LettuceCarpool.of(url).shared()) {
      redis.sync().set("greeting", "hello");
    }

    assertThat(server.command("GET", "greeting")).isEqualTo("hello");
  }

  @Test
  void pooledConnections() throws Exception {
    Carpool<StatefulRedisConnection<String, String>> pool =
        LettuceCarpool.of(url).config(PoolConfig.builder().maxTotal(16).build()).pool();

    try (StatefulRedisConnection<String, String> redis = pool.borrow().get()) {
      redis.sync().multi();
      redis.sync().incr("visits");
      redis.sync().exec();
    }

    CompletableFuture<Long> visits =
        pool.borrowAsync()
            .thenCompose(
                lease -> lease.get().async().incr("visits").whenComplete((n, e) -> lease.close()));

    closing(pool);
    assertThat(visits.get()).isEqualTo(2);
  }

  @Test
  void declaredCommands() {
    var builder = LettuceCarpool.of(url).readCommands("MYSTRLEN").writeCommands("CL.THROTTLE");

    assertThat(failureOf(Raw.send(closing(builder.shared()), "CL.THROTTLE key")))
        .hasMessageContaining("unknown command");
    assertThat(server.calls("command|info")).isZero();
  }

  @Test
  void ownClientAndCodec() {
    RedisURI uri = RedisURI.create(url);
    RedisClient client = closing(RedisClient.create(uri));

    StatefulRedisConnection<byte[], byte[]> redis =
        LettuceCarpool.of(uri, ByteArrayCodec.INSTANCE).client(client).shared();

    assertThat(closing(redis).sync().incr(new byte[] {1})).isOne();
  }

  @Test
  void anyKindOfConnection() {
    RedisURI uri = RedisURI.create(url);

    try (var carpool = CarpoolClient.of(uri, ClientOptions.create(), null)) {
      carpool.lettuce().connectPubSub().sync().subscribe("news");
    }

    assertThat(server.calls("subscribe")).isOne();
  }
}
