package dev.carpool.jedis.internal.wire;

import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.PushConsumerChain;
import redis.clients.jedis.PushConsumerChainImpl;
import redis.clients.jedis.PushConsumerContext;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.RedisInputStream;

/**
 * Reads whole replies with Jedis's parser. That parser abandons a RESP3 map at an error inside it,
 * and the rest would pass for the next caller's reply; so this counts the values that a reply
 * announces, and reads on until none is left.
 */
final class ReplyReader extends RedisInputStream {
  private static final int VERBATIM_PREFIX = "txt:".length();

  private final PushConsumerChain pushes = PushConsumerChainImpl.of(this::onPush);
  private long valuesLeft;
  private byte type;
  private int prefixLeft;

  ReplyReader(InputStream in, int bufferSize) {
    super(in, bufferSize);
  }

  /** Returns the next reply; an error reply is returned as its {@link JedisDataException}. */
  @Nullable Object next() {
    valuesLeft = 1;
    Object reply = value();
    while (valuesLeft > 0) {
      value();
    }
    return reply;
  }

  private @Nullable Object value() {
    try {
      return Protocol.read(this, pushes);
    } catch (JedisDataException error) {
      return error;
    }
  }

  private PushConsumerContext onPush(PushConsumerContext push) {
    PushConsumerContext handled = PushConsumerChainImpl.PUBSUB_CONSUMER.handle(push);
    if (handled.shouldPropagate()) {
      valuesLeft--;
    }
    return handled;
  }

  /** The parser calls this for type bytes, for a bulk's line end and for a verbatim prefix. */
  @Override
  public byte readByte() {
    byte next = super.readByte();
    if (prefixLeft > 0) {
      prefixLeft--;
    } else if (next != '\r' && next != '\n') {
      type = next;
      // A push is no reply, unless onPush makes it one.
      valuesLeft -= next == Protocol.GREATER_THAN_BYTE ? 0 : 1;
      prefixLeft = next == Protocol.EQUAL_BYTE ? VERBATIM_PREFIX : 0;
    }
    return next;
  }

  /** The parser calls this for lengths only. */
  @Override
  public int readIntCrLf() {
    int length = super.readIntCrLf();
    if (length > 0 && type != Protocol.DOLLAR_BYTE && type != Protocol.EQUAL_BYTE) {
      valuesLeft += type == Protocol.PERCENT_BYTE ? 2L * length : length;
    }
    return length;
  }

  /** Reads a large value straight into its array. */
  @Override
  public int read(byte[] bytes, int offset, int length) {
    if (count < limit || length < buf.length) {
      return super.read(bytes, offset, length);
    }
    try {
      return in.read(bytes, offset, length);
    } catch (IOException failure) {
      throw new JedisConnectionException(failure);
    }
  }
}
