package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SetArgs;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EncodingTest extends Fixture {
  private final RedisServer server = closing(RedisServer.start());

  @Test
  void aCodecThatStreamsALargeValueDoesNotCopyItForEachPiece() {
    byte[] key = {'k'};
    byte[] value = new byte[2 << 20];
    new Random(1).nextBytes(value);
    StreamingCodec codec = new StreamingCodec();
    var redis = closing(LettuceCarpool.of(server.url() + "?timeout=1m", codec).shared()).sync();

    redis.set(key, value);

    assertThat(redis.get(key)).isEqualTo(value);
    assertThat(codec.bytesCopied).isLessThan(4L * value.length);
  }

  @Test
  void anyTextIsWrittenAsStockLettuceWritesIt() {
    var text = shared(server.url()).sync();
    var binary = closing(LettuceCarpool.of(server.url(), ByteArrayCodec.INSTANCE).shared()).sync();
    char[] alphabet = {'a', 0xe9, 0x20ac, 0xd83d, 0xde00};
    Random random = new Random(3);

    for (int round = 0; round < 300; round++) {
      StringBuilder value = new StringBuilder();
      random.ints(random.nextInt(100), 0, alphabet.length).forEach(i -> value.append(alphabet[i]));
      text.set("k", value.toString());

      assertThat(ByteBuffer.wrap(binary.get(new byte[] {'k'})))
          .isEqualTo(StringCodec.UTF8.encodeValue(value.toString()));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 1 << 20, 5 << 20})
  void aConnectionKeepsNothingOfACommandThatHasEnded(int size) {
    var builder = LettuceCarpool.of(server.url(), ByteArrayCodec.INSTANCE);
    var shared = closing(builder.shared());
    var borrowed = closing(closing(builder.pool()).borrow().get());

    var values =
        Stream.of(shared, borrowed)
            .map(connection -> {
              byte[] value = new byte[size];
              connection.sync().set(new byte[] {'k'}, value);
              return new WeakReference<>(value);
            })
            .toList();

    eventually(
        "collected",
        () -> {
          System.gc();
          assertThat(values).allMatch(value -> value.refersTo(null));
        });
  }

  @Test
  void aTransactionHasNoLimitOfItsOwn() throws Exception {
    FaultProxy proxy = closing(FaultProxy.start(server));
    var redis = shared(proxy.url()).async();
    proxy.delay(Duration.ofMillis(100));

    var _ = redis.multi();
    for (int i = 0; i < 400_000; i++) {
      var _ = redis.incr("counter");
    }

    assertThat(redis.exec().get().<Long>get(399_999)).isEqualTo(400_000);
  }

  @Test
  void aCodecThatHandsOverTheCallersBufferLosesNoByteOfAHugeCommand() {
    var redis = closing(LettuceCarpool.of(server.url(), new BufferCodec()).shared()).sync();
    byte[] value = new byte[5 << 20];
    new Random(2).nextBytes(value);

    redis.set(BufferCodec.of("key"), ByteBuffer.wrap(value), SetArgs.Builder.ex(600));
    redis.rpush(
        BufferCodec.of("list"),
        Stream.generate(() -> ByteBuffer.allocate(1000)).limit(6000).toArray(ByteBuffer[]::new));

    assertThat(redis.get(BufferCodec.of("key")).array()).isEqualTo(value);
    assertThat(redis.ttl(BufferCodec.of("key"))).isPositive();
    assertThat(redis.lrange(BufferCodec.of("list"), 0, -1))
        .hasSize(6000)
        .allMatch(element -> element.remaining() == 1000);
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 5 << 20})
  void aCallThatEndsWhileItIsWrittenLeavesWithItsOwnArguments(int size) {
    ClientResources resources =
        ClientResources.builder().nettyCustomizer(new CancelsEachSet()).build();
    closing(() -> resources.shutdown(0, 1, TimeUnit.SECONDS).get());
    RedisClient client = closing(RedisClient.create(resources));
    var redis = closing(LettuceCarpool.of(server.url(), new BufferCodec()).client(client).shared());

    var set = redis.async().set(BufferCodec.of("key"), ByteBuffer.allocate(size));

    assertThat(redis.sync().strlen(BufferCodec.of("key"))).isEqualTo(size);
    assertThat(set.isCancelled()).isTrue();
  }

  /** Does what another thread may: it ends the call between its claim and its write. */
  private static final class CancelsEachSet implements NettyCustomizer {
    @Override
    public void afterChannelInitialized(Channel channel) {
      var canceller =
          new ChannelOutboundHandlerAdapter() {
            @Override
            public void write(ChannelHandlerContext context, Object message, ChannelPromise promise)
                throws Exception {
              if (message instanceof RedisCommand<?, ?, ?> command
                  && command.getType() == CommandType.SET) {
                command.cancel();
              }
              super.write(context, message, promise);
            }
          };
      ChannelPipeline pipeline = channel.pipeline();
      pipeline.addBefore(pipeline.context(CommandHandler.class).name(), null, canceller);
    }
  }

  /** Like a serializer, it learns a value's size only by writing it. */
  private static final class StreamingCodec extends ByteArrayCodec {
    private static final int PIECE = 1024;

    long bytesCopied;

    @Override
    public int estimateSize(Object keyOrValue) {
      return PIECE;
    }

    @Override
    public boolean isEstimateExact() {
      return false;
    }

    @Override
    public void encodeValue(byte[] value, ByteBuf target) {
      for (int at = 0; at < value.length; at += PIECE) {
        int capacity = target.capacity();
        target.writeBytes(value, at, PIECE);
        bytesCopied += target.capacity() == capacity ? 0 : capacity;
      }
    }
  }
}
