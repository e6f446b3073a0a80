package dev.carpool.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;

/** Passes the caller's buffers on as they are, so that writing them uses them up. */
final class BufferCodec implements RedisCodec<ByteBuffer, ByteBuffer> {
  static ByteBuffer of(String text) {
    return UTF_8.encode(text);
  }

  @Override
  public ByteBuffer encodeKey(ByteBuffer key) {
    return key;
  }

  @Override
  public ByteBuffer encodeValue(ByteBuffer value) {
    return value;
  }

  @Override
  public ByteBuffer decodeKey(ByteBuffer key) {
    return decodeValue(key);
  }

  @Override
  public ByteBuffer decodeValue(ByteBuffer value) {
    return ByteBuffer.allocate(value.remaining()).put(value).flip();
  }
}
