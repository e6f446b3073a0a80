package dev.carpool.lettuce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.Certificates;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.event.command.CommandStartedEvent;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolVersion;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.junit.jupiter.api.Test;

class SetupTest extends Fixture {
  private final RedisServer server = closing(RedisServer.start());

  @Test
  void aUrlsSettingsReachTheServer() {
    var connection = shared(" '" + server.url() + "/4?clientName=app&protocol=2&timeout=7s' ");

    assertThat(connection.sync().clientInfo()).contains(" name=app ", " db=4 ", " resp=2");
    assertThat(connection.getTimeout()).isEqualTo(Duration.ofSeconds(7));
  }

  @Test
  void aTimeoutThatNobodySetIsLettucesOwn() {
    RedisURI untouched = RedisURI.create(server.url());

    assertThat(closing(LettuceCarpool.of(untouched).shared()).getTimeout()).hasSeconds(60);
  }

  @Test
  void theUsersClientLendsItsOptionsAndThreadsAndLivesOn() {
    RedisURI uri = RedisURI.create(server.url());
    RedisClient client = closing(RedisClient.create(uri));
    ClientOptions options =
        ClientOptions.builder()
            .timeoutOptions(TimeoutOptions.enabled(Duration.ofMillis(700)))
            .build();
    client.setOptions(options);

    try (var connection = LettuceCarpool.of(uri, ByteArrayCodec.INSTANCE).client(client).shared()) {
      assertThat(connection.getResources().timer()).isSameAs(client.getResources().timer());
      assertThatThrownBy(() -> connection.sync().blpop(0, new byte[] {1}))
          .isInstanceOf(RedisCommandTimeoutException.class)
          .hasMessageContaining("700 ms");
    }

    assertThat(client.getOptions()).isSameAs(options);
    assertThat(client.connect().sync().ping()).isEqualTo("PONG");
  }

  @Test
  void aCommonsConfigSizesThePool() {
    GenericObjectPoolConfig<Object> commons = new GenericObjectPoolConfig<>();
    commons.setMaxTotal(13);

    assertThat(closing(LettuceCarpool.of(server.url()).config(commons).pool()).config().maxTotal())
        .isEqualTo(13);
  }

  @Test
  void contradictionsAndBadUrlsAreRefusedWithoutSecrets() {
    ClientOptions resp3 = ClientOptions.builder().protocolVersion(ProtocolVersion.RESP3).build();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> LettuceCarpool.of(server.url() + "?protocol=2").options(resp3).pool())
        .withMessageContaining("RESP3");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> LettuceCarpool.of("redis-sentinel://hunter2 x@nowhere.invalid"))
        .withMessageNotContaining("hunter2")
        .withNoCause();
    assertThatIllegalArgumentException().isThrownBy(LettuceCarpool::cluster);
  }

  @Test
  @SuppressWarnings("deprecation") // The one kind of provider that both 7.8 and 7.9 have.
  void credentialsAreAskedForOnEachConnect() {
    server.command("ACL", "SETUSER", "app", "on", ">first", "+@all", "~*");
    AtomicReference<String> password = new AtomicReference<>("first");
    RedisURI uri = RedisURI.create(server.url());
    uri.setCredentialsProvider(
        RedisCredentialsProvider.from(() -> RedisCredentials.just("app", password.get())));
    var redis = closing(LettuceCarpool.of(uri).shared()).sync();

    password.set("second");
    server.command("ACL", "SETUSER", "app", "resetpass", ">second");
    server.command("CLIENT", "KILL", "USER", "app");

    eventually("rotated", () -> assertThat(redis.aclWhoami()).isEqualTo("app"));
  }

  @Test
  void tlsChecksTheHostNameAndHeals() {
    Certificates authority = Certificates.trusted();
    RedisServer right = closing(RedisServer.startTls(authority.server()));
    RedisServer wrong = closing(RedisServer.startTls(authority.wrongHost()));
    ClientOptions trusting =
        ClientOptions.builder()
            .sslOptions(SslOptions.builder().trustManager(authority.certificate().toFile()).build())
            .build();
    var redis = closing(LettuceCarpool.of(right.url()).options(trusting).shared()).sync();

    right.restart();

    eventually("TLS", redis::ping);
    assertThatThrownBy(() -> LettuceCarpool.of(wrong.url()).options(trusting).shared())
        .hasRootCauseInstanceOf(CertificateException.class);
  }

  @Test
  void aListenerThatThrowsFailsOnlyItsOwnCommand() throws Exception {
    var uri = RedisURI.create(server.url());
    RedisClient client = closing(CarpoolClient.of(uri, ClientOptions.create(), null)).lettuce();
    RuntimeException veto = new IllegalStateException("no DEL");
    client.addListener(
        new CommandListener() {
          @Override
          public void commandStarted(CommandStartedEvent event) {
            if (event.getCommand().getType() == CommandType.DEL) {
              throw veto;
            }
          }
        });
    var connection = client.connect();
    connection.setAutoFlushCommands(false);
    var before = connection.async().incr("visits");
    assertThatThrownBy(() -> connection.async().del("visits")).isSameAs(veto);
    var after = connection.async().incr("visits");

    connection.flushCommands();

    assertThat(before.get(20, SECONDS)).isEqualTo(1);
    assertThat(after.get(20, SECONDS)).isEqualTo(2);
  }

  @Test
  void aCallbackCanCloseItsConnection() throws Exception {
    var connection = LettuceCarpool.of(server.url()).shared();

    connection
        .async()
        .blpop(0.2, "empty")
        .thenRun(connection::close)
        .toCompletableFuture()
        .get(20, SECONDS);

    eventually("closed", () -> assertThat(server.clients()).isZero());
  }
}
