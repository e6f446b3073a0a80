package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.address;
import static dev.carpool.jedis.Fixtures.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.carpool.jedis.internal.facade.UrlSettings;
import dev.carpool.launcher.ReservedPort;
import dev.carpool.redis.RedisUrl;
import dev.carpool.testing.RedisServer;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.SslVerifyMode;
import redis.clients.jedis.exceptions.JedisAccessControlException;

/** A bad URL, setting, password or address gives one error with the cause and without a secret. */
class BadInputTest {
  @AutoClose
  private static final RedisServer server = RedisServer.start("--requirepass", "s3cret/right");

  private static String url(String password, String rest) {
    return "redis://:" + password + "@" + address(server) + rest;
  }

  @Test
  void aUrlCarriesCredentialsDatabaseAndName() {
    try (JedisPool pool =
            JedisCarpool.standalone(" " + url("s3cret%2Fright", "/3?clientName=app&timeout=9s\n"))
                .pool();
        Jedis jedis = pool.getResource()) {
      assertThat(jedis.clientInfo()).contains(" db=3 ", " name=app ");
      assertThat(jedis.getConnection().getSoTimeout()).isEqualTo(9000);
      assertThat(jedis + " " + pool).doesNotContain("s3cret");
    }
  }

  @Test
  void aUrlsLibraryIsReportedAsJedisReportsOne() {
    RedisUrl url = RedisUrl.parse(server.url() + "?libraryName=shop&libraryVersion=2.1");
    var merged = UrlSettings.merge(url, patient().build());
    assertThat(merged.getClientSetInfoConfig().getDriverInfo()).hasToString("jedis(shop_v2.1)");
  }

  @Test
  void aUrlsPeerCheckCountsWhenTheConfigTurnsTlsOn() {
    RedisUrl url = RedisUrl.parse(server.url() + "?verifyPeer=CA");
    var merged = UrlSettings.merge(url, patient().ssl(true).build());
    assertThat(merged.getSslOptions().getSslVerifyMode()).isEqualTo(SslVerifyMode.CA);
  }

  @Test
  void badUrlsAndSettingsAreRefusedAtBuildTime() {
    Class<?> refusal = IllegalArgumentException.class;
    assertFails(refusal, "port", () -> JedisCarpool.standalone("redis://:s3cret@127.0.0.1:99999"));
    assertFails(refusal, "port", () -> JedisCarpool.standalone(new HostAndPort("127.0.0.1", 0)));
    StandaloneBuilder builder = JedisCarpool.standalone(url("s3cret", "/3"));
    assertFails(refusal, "database", builder.clientConfig(patient().database(4).build())::pool);
    assertFails(
        refusal,
        "credentials",
        builder.clientConfig(patient().password("s3cret2").build())::client);
    assertFails(
        refusal,
        "socketTimeoutMillis",
        builder.clientConfig(patient().socketTimeoutMillis(-1).build())::client);
  }

  @Test
  void aWrongOrMissingPasswordKeepsJedissException() {
    assertFirstCommandFails(JedisAccessControlException.class, "WRONGPASS", url("s3cret-no", ""));
    try (JedisPool pool = JedisCarpool.standalone(server.url()).pool();
        RedisClient client = JedisCarpool.standalone(server.url()).client()) {
      Class<?> type = JedisAccessControlException.class;
      assertFails(type, "NOAUTH", () -> pool.withResource(jedis -> jedis.get("k")));
      assertFails(type, "NOAUTH", () -> client.get("k"));
    }
  }

  @Test
  void aMissingDatabaseOrServerIsNamed() {
    assertFirstCommandFails(
        CommandNotSentException.class, "out of range", url("s3cret%2Fright", "/99"));
    try (ReservedPort dead = ReservedPort.reserve()) {
      assertFirstCommandFails(
          CommandNotSentException.class, "refused", "redis://:s3cret@127.0.0.1:" + dead.number());
    }
  }

  @Test
  void aForeignObjectHasNoEngines() {
    assertThatThrownBy(() -> JedisCarpool.engines("x")).hasMessageContaining("Not built by");
  }

  private static void assertFirstCommandFails(Class<?> type, String cause, String url) {
    try (JedisPool pool = JedisCarpool.standalone(url).pool();
        JedisPool classic = JedisCarpool.standalone(url).batching(false).pool();
        RedisClient client = JedisCarpool.standalone(url).client()) {
      assertFails(type, cause, () -> pool.withResource(jedis -> jedis.get("k")));
      assertFails(type, cause, () -> pool.withResource(jedis -> jedis.watch("k")));
      assertFails(type, cause, classic::getResource);
      assertFails(type, cause, () -> client.get("k"));
      assertFails(
          type,
          cause,
          () -> {
            try (var pipeline = client.pipelined()) {
              pipeline.get("k");
            }
          });
    }
  }

  private static void assertFails(Class<?> type, String cause, ThrowingCallable call) {
    Throwable failure = catchThrowable(call);
    assertThat(failure).isInstanceOf(type).hasMessageContaining(cause);
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString()).doesNotContain("s3cret");
  }
}
