package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.MaintNotificationsConfig;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.event.connection.ReauthenticationEvent;
import io.lettuce.core.protocol.DecodeBufferPolicies;
import io.lettuce.core.protocol.ProtocolVersion;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** No setting of the user's is dropped on the way to Lettuce. */
class OptionsTest extends Fixture {
  // Carpool enforces these two itself, and gives Lettuce others.
  private static final List<String> ENFORCED = List.of("getTimeoutOptions", "getRequestQueueSize");

  private final RedisServer server = closing(RedisServer.start());
  private final RedisURI uri = RedisURI.create(server.url());

  @Test
  void everyOptionReachesEveryKindOfClient() {
    ClientOptions plain = unusual(ClientOptions.builder());
    ClientOptions ofCluster = unusual(ClusterClientOptions.builder().maxRedirects(9));

    assertKept(plain, closing(CarpoolClient.of(uri, plain, null)));
    assertKept(plain, closing(CarpoolClient.cluster(List.of(uri), plain, null)));
    assertKept(ofCluster, closing(CarpoolClient.cluster(List.of(uri), ofCluster, null)));
  }

  private static ClientOptions unusual(ClientOptions.Builder builder) {
    return builder
        .autoReconnect(false)
        .maintNotificationsConfig(MaintNotificationsConfig.disabled())
        .replayFilter(_ -> true)
        .decodeBufferPolicy(DecodeBufferPolicies.always())
        .disconnectedBehavior(ClientOptions.DisconnectedBehavior.ACCEPT_COMMANDS)
        .reauthenticateBehavior(ClientOptions.ReauthenticateBehavior.ON_NEW_CREDENTIALS)
        .pingBeforeActivateConnection(false)
        .protocolVersion(ProtocolVersion.RESP2)
        .publishOnScheduler(true)
        .readOnlyCommands(_ -> false)
        .scriptCharset(StandardCharsets.UTF_16)
        .jsonParser(() -> ClientOptions.DEFAULT_JSON_PARSER.get())
        .socketOptions(SocketOptions.builder().tcpNoDelay(false).build())
        .sslOptions(SslOptions.builder().protocols("TLSv1.3").build())
        .suspendReconnectOnProtocolFailure(true)
        .useHashIndexQueue(false)
        .build();
  }

  private static void assertKept(ClientOptions users, CarpoolClient<?> client) {
    ClientOptions used = client.lettuce().getOptions();
    List<Method> getters =
        Stream.of(users.getClass().getMethods())
            .filter(method -> method.getName().matches("(get|is)[A-Z].*"))
            .filter(method -> method.getParameterCount() == 0)
            .filter(method -> !Modifier.isStatic(method.getModifiers()))
            .filter(method -> method.getDeclaringClass() != Object.class)
            .filter(method -> !ENFORCED.contains(method.getName()))
            .toList();

    assertThat(getters)
        .hasSizeGreaterThan(15)
        .allSatisfy(getter ->
            assertThat(getter.invoke(used)).as(getter.getName()).isEqualTo(getter.invoke(users)));
  }

  @Test
  void aSubscribersOwnTimeoutIsKept() {
    var connection = closing(CarpoolClient.builder().of(uri)).lettuce().connectPubSub();
    connection.setTimeout(Duration.ofMillis(100));
    server.freeze();

    assertThat(failureOf(connection.async().subscribe("news")))
        .isInstanceOf(RedisCommandTimeoutException.class);
    assertThatThrownBy(() -> connection.sync().subscribe("news"))
        .isInstanceOf(RedisCommandTimeoutException.class)
        .hasMessageContaining("100 milli");
  }

  @Test
  @SuppressWarnings("deprecation") // The one kind of provider that both 7.8 and 7.9 have.
  void aReauthenticationEventNamesItsEndpoint() {
    server.command("ACL", "SETUSER", "app", "on", ">secret", "+@all", "~*");
    RedisCredentials credentials = RedisCredentials.just("app", "secret");
    Sinks.Many<RedisCredentials> renewals = Sinks.many().replay().latest();
    uri.setCredentialsProvider(
        new RedisCredentialsProvider() {
          @Override
          public Mono<RedisCredentials> resolveCredentials() {
            return Mono.just(credentials);
          }

          @Override
          public boolean supportsStreaming() {
            return true;
          }

          @Override
          public Flux<RedisCredentials> credentials() {
            return renewals.asFlux();
          }
        });
    ClientOptions options =
        ClientOptions.builder()
            .reauthenticateBehavior(ClientOptions.ReauthenticateBehavior.ON_NEW_CREDENTIALS)
            .build();
    var connection = closing(LettuceCarpool.of(uri).options(options).shared());
    var events = connection.getResources().eventBus().get().ofType(ReauthenticationEvent.class);
    var event = events.next().toFuture();

    renewals.tryEmitNext(credentials).orThrow();

    assertThat(event.thenApply(ReauthenticationEvent::getEpId))
        .succeedsWithin(RECOVERY)
        .asString()
        .startsWith("0x");
  }
}
