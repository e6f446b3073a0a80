package dev.carpool.lettuce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.ChildJvm;
import dev.carpool.testing.DroppingAddress;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.TrackingArgs;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.support.caching.CacheAccessor;
import io.lettuce.core.support.caching.ClientSideCaching;
import io.netty.resolver.AddressResolver;
import io.netty.resolver.AddressResolverGroup;
import io.netty.resolver.InetNameResolver;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Promise;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** What is merely slow fails no call and costs no socket: the server, the link or this JVM. */
@Execution(ExecutionMode.CONCURRENT)
class SlownessTest extends Fixture {
  private static final int FIVE_MEGABYTES = 5_000_000;

  private final RedisServer server = closing(RedisServer.start());
  private final FaultProxy proxy = closing(FaultProxy.start(server));

  @Test
  void aStallCostsNoCallNoMessageNoTrackingAndNoWatch() throws Exception {
    var heard = Stream.of(ProtocolVersion.values()).map(this::subscribe).toList();
    Map<String, String> cache = new ConcurrentHashMap<>();
    var cached =
        ClientSideCaching.enable(
            CacheAccessor.forMap(cache), shared(server.url()), TrackingArgs.Builder.enabled());
    var watching = shared(server.url()).sync();
    var publisher = shared(server.url()).async();
    server.command("SET", "cached", "old");
    assertThat(cached.get("cached")).isEqualTo("old");
    watching.watch("watched");

    var stall = server.stall(Duration.ofSeconds(5));
    var published = Stream.generate(() -> publisher.publish("news", "x")).limit(100).toList();
    assertThat(watching.get("watched")).isNull();
    stall.awaitEnd();

    assertThat(published).allSatisfy(one -> assertThat(one.get(5, SECONDS)).isEqualTo(2));
    server.command("SET", "cached", "new");
    eventually("heard", () -> assertThat(heard).allSatisfy(all -> assertThat(all).hasSize(100)));
    eventually("invalidated", () -> assertThat(cached.get("cached")).isEqualTo("new"));
    watching.multi();
    watching.incr("watched");
    assertThat(watching.exec()).containsExactly(1L);
  }

  private Queue<String> subscribe(ProtocolVersion protocol) {
    ClientOptions options = ClientOptions.builder().protocolVersion(protocol).build();
    var client = closing(CarpoolClient.of(RedisURI.create(server.url()), options, null));
    var subscriber = client.lettuce().connectPubSub();
    Queue<String> heard = new ConcurrentLinkedQueue<>();
    subscriber.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(String channel, String message) {
            heard.add(message);
          }
        });
    subscriber.sync().subscribe("news");
    return heard;
  }

  @Test
  void aPauseOfWritesClosesNothingThoughTheUserMayRunNoScript() {
    server.command("ACL", "SETUSER", "default", "-@scripting");
    var redis = shared(server.url() + "?timeout=10s").sync();
    long id = redis.clientId();

    server.command("CLIENT", "PAUSE", "4000", "WRITE");

    assertThat(redis.incr("counter")).isEqualTo(1);
    assertThat(redis.clientId()).isEqualTo(id);
  }

  @Test
  void aPauseOfWritesFailsNoBystander() {
    var redis = shared(server.url()).sync();
    long id = redis.clientId();

    server.command("CLIENT", "PAUSE", "3000", "WRITE");
    Threads.VIRTUAL.run(
        64,
        caller -> {
          for (int i = 0; i < 20; i++) {
            long _ = caller % 16 == 0 ? redis.incr("counter") : redis.exists("counter");
          }
        });

    assertThat(redis.get("counter")).isEqualTo("80");
    assertThat(redis.clientId()).isEqualTo(id);
  }

  @Test
  void aSearchOnAThreadOfTheServerClosesNothing() throws Exception {
    Queue<String> searches = new ConcurrentLinkedQueue<>();
    var slow =
        closing(
            new ScriptedServer((command, reply) -> {
              if (command.getFirst().equals("VSIM")) {
                searches.add("one");
                Thread.sleep(5000);
              }
              reply.accept(":1");
            }));
    var connection = shared(slow.url());

    var search = Raw.send(connection, "VSIM vectors ELE a");

    assertThat(connection.sync().incr("behind")).isEqualTo(1);
    assertThat(search.get()).containsExactly(1L);
    assertThat(searches).hasSize(1);
  }

  @Test
  void aSlowWriteOnOneThreadOfKvrocksClosesNothing() throws Exception {
    var threaded =
        closing(
            new ScriptedServer((command, reply) -> {
              if (command.getFirst().equals("SINTERSTORE")) {
                Thread.sleep(4000);
              }
              reply.accept(command.getFirst().equals("INFO") ? "+kvrocks_version:2.14.0" : ":1");
            }));

    assertThat(shared(threaded.url()).sync().sinterstore("both", "one", "other")).isOne();
  }

  @Test
  void aRestartFailsNoCallThoughTheServerThenLoadsItsData() throws Exception {
    RedisServer loading =
        closing(
            RedisServer.start(
                "--key-load-delay", "1000", "--loading-process-events-interval-bytes", "1024"));
    loading.command("DEBUG", "POPULATE", "1000");
    loading.command("SAVE");
    var connection = shared(loading.url());
    loading.kill();
    eventually("down", () -> assertThat(connection.isOpen()).isFalse());
    var write = connection.async().incr("counter");
    var read = connection.async().get("key:7");
    Thread.sleep(4000);

    loading.restart();

    assertThat(write.get(RECOVERY.toSeconds(), SECONDS)).isEqualTo(1);
    assertThat(read.get(RECOVERY.toSeconds(), SECONDS)).isEqualTo("value:7");
  }

  @Test
  void aDistantServerIsReachedWithPasswordAndDatabase() {
    server.command("ACL", "SETUSER", "app", "on", ">secret", "+@all", "~*");
    proxy.delay(Duration.ofMillis(800));

    var redis = shared("redis://app:secret@127.0.0.1:" + proxy.port() + "/2").sync();

    assertThat(redis.incr("counter")).isEqualTo(1);
    assertThat(server.calls("select")).isEqualTo(1);
  }

  @Test
  void aHugeValueCrossesASlowLinkBothWaysBesideOtherCalls() throws Exception {
    server.command("SETRANGE", "huge", "29999999", "x");
    proxy.throttle(FIVE_MEGABYTES);
    var up = closing(LettuceCarpool.of(proxy.url(), ByteArrayCodec.INSTANCE).shared()).async();
    var down = shared(proxy.url()).async();

    var write = up.set(new byte[] {'k'}, new byte[30_000_000]);
    var read = down.get("huge");
    Thread.sleep(2000);
    var behindWrite = up.incr(new byte[] {'a'});
    var behindRead = down.incr("b");

    assertThat(write.get(40, SECONDS)).isEqualTo("OK");
    assertThat(read.get(40, SECONDS).length()).isEqualTo(30_000_000);
    assertThat(List.of(behindWrite.get(), behindRead.get())).containsOnly(1L);
    assertThat(server.calls("get")).isEqualTo(1);
  }

  @Test
  void manyWritesCrossASlowLink() {
    proxy.throttle(FIVE_MEGABYTES);
    var redis = shared(proxy.url()).async();
    String value = "x".repeat(1024);

    var writes = Stream.generate(() -> redis.set("key", value)).limit(25_000).toList();

    assertThat(writes).allSatisfy(write -> assertThat(write.get(40, SECONDS)).isEqualTo("OK"));
    assertThat(server.calls("set")).isEqualTo(25_000);
  }

  @Test
  void aNameWhoseFirstAddressDropsPacketsLeadsToItsSecond() throws Exception {
    DroppingAddress dropping = closing(DroppingAddress.start(server.port()));
    ClientResources resources =
        ClientResources.builder()
            .addressResolverGroup(new FixedAddresses(List.of(dropping.host(), server.host())))
            .build();
    closing(() -> resources.shutdown().get());
    var builder =
        LettuceCarpool.of("redis://redis.test:" + server.port())
            .client(closing(RedisClient.create(resources)));
    long start = System.nanoTime();

    var redis = closing(builder.shared()).sync();
    server.command("CLIENT", "KILL", "TYPE", "normal");

    assertThat(redis.ping()).isEqualTo("PONG");
    assertThat(Duration.ofNanos(System.nanoTime() - start))
        .as("two connects, well short of one connect timeout")
        .isLessThan(Duration.ofSeconds(5));
  }

  private static final class FixedAddresses extends AddressResolverGroup<InetSocketAddress> {
    private final List<String> numbers;

    FixedAddresses(List<String> numbers) {
      this.numbers = numbers;
    }

    @Override
    protected AddressResolver<InetSocketAddress> newResolver(EventExecutor executor) {
      return new InetNameResolver(executor) {
        @Override
        protected void doResolve(String name, Promise<InetAddress> promise) throws IOException {
          promise.setSuccess(named(name, numbers.getFirst()));
        }

        @Override
        protected void doResolveAll(String name, Promise<List<InetAddress>> promise)
            throws IOException {
          promise.setSuccess(
              List.of(named(name, numbers.getFirst()), named(name, numbers.getLast())));
        }
      }.asAddressResolver();
    }

    private static InetAddress named(String name, String number) throws UnknownHostException {
      return InetAddress.getByAddress(name, InetAddress.ofLiteral(number).getAddress());
    }
  }

  /** Writes until it is told to end, with a timeout that is shorter than its stop. */
  static final class Writers {
    private Writers() {}

    public static void main(String[] url) throws Exception {
      try (var connection = LettuceCarpool.of(url[0]).shared()) {
        connection.sync().incr("counter");
        connection.setTimeout(Duration.ofSeconds(3));
        AtomicBoolean done = new AtomicBoolean();
        var writing =
            Threads.PLATFORM.submit(() -> {
              Threads.VIRTUAL.run(
                  32,
                  _ -> {
                    while (!done.get()) {
                      connection.sync().incr("counter");
                    }
                  });
              return "done";
            });
        for (int i = 0; i < 5; i++) {
          connection.sync().incr("counter");
        }
        System.out.println("writing");
        while (System.in.available() == 0) {
          connection.sync().incr("counter");
        }
        done.set(true);
        writing.get();
      }
    }
  }

  @Test
  void aStopOfThisJvmFailsNoWrite() throws Exception {
    proxy.delay(Duration.ofMillis(20));
    ChildJvm child = closing(ChildJvm.start(List.of(), Writers.class, proxy.url()));
    child.awaitLine("writing", Duration.ofMinutes(1));

    child.freeze();
    Thread.sleep(5000);
    child.thaw();
    child.tell("end");

    assertThat(child.awaitSuccess(Duration.ofMinutes(1))).doesNotContain("closing the socket");
  }

  @Test
  void withTimeoutsOffOnlyTheSynchronousApiGivesUp() throws Exception {
    ClientOptions off = ClientOptions.builder().timeoutOptions(TimeoutOptions.create()).build();
    var connection = closing(LettuceCarpool.of(server.url()).options(off).shared());
    connection.setTimeout(Duration.ofMillis(200));
    server.freeze();

    var patient = connection.async().incr("counter");
    assertThatThrownBy(() -> connection.sync().get("counter"))
        .isInstanceOf(RedisCommandTimeoutException.class);
    Thread.sleep(1500);
    server.thaw();

    assertThat(patient.get(RECOVERY.toSeconds(), SECONDS)).isEqualTo(1);
  }

  @Test
  void maintenanceThatTheServerAnnouncesRelaxesTheTimeout() throws Exception {
    var migrating =
        closing(
            new ScriptedServer((command, reply) -> {
              if (command.getFirst().equals("INCR")) {
                reply.accept(">4\r\n+MIGRATING\r\n:1\r\n:10\r\n+shards");
                Thread.sleep(4000);
              }
              reply.accept(":1");
            }));
    var connection = shared(migrating.url());
    connection.setTimeout(Duration.ofSeconds(1));

    assertThat(connection.async().incr("counter").get()).isEqualTo(1);
  }
}
