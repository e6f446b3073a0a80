package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisServer;
import io.lettuce.core.codec.ByteArrayCodec;
import io.netty.buffer.ByteBuf;
import java.util.Random;
import org.junit.jupiter.api.Test;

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
