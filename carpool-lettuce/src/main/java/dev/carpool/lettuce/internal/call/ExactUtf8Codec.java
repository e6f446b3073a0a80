package dev.carpool.lettuce.internal.call;

import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * {@link StringCodec#UTF8} with exact sizes. Given an estimate, Lettuce encodes each string into
 * scratch space of three times its length first.
 */
public final class ExactUtf8Codec extends StringCodec {
  private static final ExactUtf8Codec INSTANCE = new ExactUtf8Codec();

  private ExactUtf8Codec() {
    super(StandardCharsets.UTF_8);
  }

  /** Returns the codec for a connection to use in place of the user's. */
  @SuppressWarnings("unchecked") // Both are codecs of strings.
  public static <K, V> RedisCodec<K, V> inPlaceOf(RedisCodec<K, V> users) {
    return StringCodec.UTF8.equals(users) ? (RedisCodec<K, V>) INSTANCE : users;
  }

  /** Undoes {@link #inPlaceOf}. */
  @SuppressWarnings("unchecked") // Both are codecs of strings.
  public static <K, V> RedisCodec<K, V> original(RedisCodec<K, V> used) {
    return INSTANCE.equals(used) ? (RedisCodec<K, V>) StringCodec.UTF8 : used;
  }

  @Override
  public boolean isEstimateExact() {
    return true;
  }

  @Override
  public int estimateSize(@Nullable Object keyOrValue) {
    return keyOrValue instanceof String text ? ByteBufUtil.utf8Bytes(text) : 0;
  }

  @Override
  public void encode(@Nullable String text, ByteBuf target) {
    if (text == null) {
      return;
    }
    if (target.writableBytes() / 3 >= text.length()) {
      ByteBufUtil.writeUtf8(target, text);
    } else {
      ByteBufUtil.reserveAndWriteUtf8(target, text, ByteBufUtil.utf8Bytes(text));
    }
  }
}
