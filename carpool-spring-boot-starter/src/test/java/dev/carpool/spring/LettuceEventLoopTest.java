package dev.carpool.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.ReactiveRedisConnection;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import reactor.core.scheduler.Schedulers;

/** Lettuce has one event loop here, so whatever blocks it blocks every connection. */
class LettuceEventLoopTest {
  private static final Duration CONNECT_TIMEOUT = Duration.ofMillis(1500);
  private static final Duration COMMAND_TIMEOUT = Duration.ofSeconds(4);

  @AutoClose private final Apps apps = new Apps();
  private final RedisServer server = apps.closing(RedisServer.start());
  private final CompletableFuture<EventLoop> loop = new CompletableFuture<>();
  private volatile Duration setUpTime = Duration.ZERO;
  private CarpoolLettuceConnectionFactory factory;

  @BeforeEach
  void start() {
    var oneThread = new DefaultEventLoopGroupProvider(1);
    ClientResources resources =
        ClientResources.builder()
            .eventLoopGroupProvider(oneThread)
            .nettyCustomizer(
                new NettyCustomizer() {
                  @Override
                  public void afterChannelInitialized(Channel channel) {
                    loop.complete(channel.eventLoop());
                    long end = System.nanoTime() + setUpTime.toNanos();
                    while (end - System.nanoTime() > 0) {
                      LockSupport.parkNanos(end - System.nanoTime());
                    }
                  }
                })
            .build();
    apps.closing(() -> oneThread.shutdown(0, 2, SECONDS).get());
    apps.closing(() -> resources.shutdown().get());
    SocketOptions socket = SocketOptions.builder().connectTimeout(CONNECT_TIMEOUT).build();
    factory =
        new CarpoolLettuceConnectionFactory(
            new RedisStandaloneConfiguration(server.host(), server.port()),
            LettuceClientConfiguration.builder()
                .clientResources(resources)
                .clientOptions(ClientOptions.builder().socketOptions(socket).build())
                .build(),
            COMMAND_TIMEOUT);
    factory.afterPropertiesSet();
    apps.closing(factory::destroy);
    factory.getConnection().close();
  }

  private ReactiveRedisConnection reactive() {
    return factory.getReactiveConnection();
  }

  @Test
  void noValidationPingBlocksAnEventLoop() throws Exception {
    factory.setValidateConnection(true);
    long pings = server.calls("ping");
    reactive().close();
    assertThat(server.calls("ping")).as("other threads validate").isGreaterThan(pings);
    Runnable getConnection = () -> reactive().closeLater().subscribe();

    server.freeze();

    var onNetty = CompletableFuture.runAsync(getConnection, loop.get());
    var onReactor = CompletableFuture.runAsync(getConnection, Schedulers.parallel()::schedule);
    assertThat(CompletableFuture.allOf(onNetty, onReactor))
        .succeedsWithin(COMMAND_TIMEOUT.dividedBy(2));
    server.thaw();
  }

  @Test
  void theConnectTimeoutDoesNotCountASlowSetUpOnReactorsThreads() {
    // As when a JVM loads its classes for the first request.
    setUpTime = CONNECT_TIMEOUT.plusMillis(300);

    var connecting = CompletableFuture.supplyAsync(this::reactive, Schedulers.parallel()::schedule);

    assertThat(connecting).succeedsWithin(Apps.RECOVERY);
  }

  @Test
  void aFirstConnectFromLettucesOwnEventLoopEnds() throws Exception {
    var connecting = loop.get().submit(this::reactive);

    assertThatThrownBy(() -> connecting.get(20, SECONDS))
        .hasCauseInstanceOf(RedisConnectionFailureException.class);
    assertThat(new ReactiveStringRedisTemplate(factory).hasKey("key").block()).isFalse();
  }
}
