package dev.carpool.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.MaintNotificationsConfig;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.protocol.DecodeBufferPolicies;
import io.lettuce.core.protocol.ProtocolVersion;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.util.ReflectionUtils;

/** It goes by Lettuce's fields, so that an option of a later version fails it until it is kept. */
class LettuceOptionsTest {
  /** Carpool applies these itself, in front of Lettuce. */
  private static final Set<String> APPLIED_BY_CARPOOL =
      Set.of("requestQueueSize", "timeoutOptions");

  @AutoClose private final Apps apps = new Apps();

  private static ClientOptions withEveryOptionChanged(ClientOptions.Builder options) {
    options.autoReconnect(false);
    options.maintNotificationsConfig(MaintNotificationsConfig.enabled());
    options.replayFilter(_ -> true);
    options.decodeBufferPolicy(DecodeBufferPolicies.always());
    options.disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS);
    options.reauthenticateBehavior(ClientOptions.ReauthenticateBehavior.ON_NEW_CREDENTIALS);
    options.publishOnScheduler(true);
    options.pingBeforeActivateConnection(false);
    options.protocolVersion(ProtocolVersion.RESP3);
    options.readOnlyCommands(_ -> true);
    options.scriptCharset(StandardCharsets.ISO_8859_1);
    options.jsonParser(() -> null);
    options.socketOptions(SocketOptions.create());
    options.sslOptions(SslOptions.create());
    options.suspendReconnectOnProtocolFailure(true);
    options.useHashIndexQueue(false);
    if (options instanceof ClusterClientOptions.Builder cluster) {
      cluster.maxRedirects(9);
      cluster.topologyRefreshOptions(ClusterTopologyRefreshOptions.enabled());
      cluster.validateClusterNodeMembership(true);
      cluster.nodeFilter(_ -> true);
    }
    return options.build();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void everyOptionReachesTheClient(boolean clustered) {
    var builder = clustered ? ClusterClientOptions.builder() : ClientOptions.builder();
    var defaults = new DirectFieldAccessor(builder.build());
    ClientOptions options = withEveryOptionChanged(builder);
    var cluster = new RedisClusterConfiguration(List.of("127.0.0.1:1"));
    cluster.setMaxRedirects(9);
    // It never connects.
    var factory =
        new CarpoolLettuceConnectionFactory(
            clustered ? cluster : new RedisStandaloneConfiguration("127.0.0.1", 1),
            LettuceClientConfiguration.builder().clientOptions(options).build());
    factory.start();
    apps.closing(factory::destroy);

    var given = new DirectFieldAccessor(options);
    var used = new DirectFieldAccessor(factory.getRequiredNativeClient().getOptions());
    List<String> names = new ArrayList<>();
    ReflectionUtils.doWithFields(
        options.getClass(), field -> names.add(field.getName()), LettuceOptionsTest::isPassedOn);
    assertThat(names)
        .contains("replayFilter", "maintNotificationsConfig", "useHashIndexedQueue")
        .allSatisfy(name ->
            assertThat(used.getPropertyValue(name))
                .as(name)
                .isEqualTo(given.getPropertyValue(name))
                .isNotEqualTo(defaults.getPropertyValue(name)));
  }

  private static boolean isPassedOn(Field field) {
    return !Modifier.isStatic(field.getModifiers())
        && !APPLIED_BY_CARPOOL.contains(field.getName());
  }
}
