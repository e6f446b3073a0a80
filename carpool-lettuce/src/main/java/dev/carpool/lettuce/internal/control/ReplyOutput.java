package dev.carpool.lettuce.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.carpool.redis.spi.Reply;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds a {@link Reply} from RESP2. An error reply is a value here, and fails no future. */
final class ReplyOutput extends CommandOutput<byte[], byte[], Reply> {
  private record OpenArray(int length, List<Reply> items) {}

  private final Deque<OpenArray> open = new ArrayDeque<>();

  ReplyOutput() {
    super(ByteArrayCodec.INSTANCE, Reply.NIL);
  }

  @Override
  public void set(@Nullable ByteBuffer bytes) {
    add(bytes == null ? Reply.NIL : Reply.ofText(UTF_8.decode(bytes).toString()));
  }

  @Override
  public void set(long number) {
    add(Reply.ofText(Long.toString(number)));
  }

  @Override
  public void setError(ByteBuffer text) {
    add(Reply.ofError(UTF_8.decode(text).toString()));
  }

  @Override
  public void multi(int length) {
    if (length > 0) {
      open.push(new OpenArray(length, new ArrayList<>()));
    } else {
      add(length == 0 ? Reply.ofItems(List.of()) : Reply.NIL);
    }
  }

  private void add(Reply value) {
    OpenArray array = open.peek();
    if (array == null) {
      output = value;
      return;
    }
    array.items().add(value);
    if (array.items().size() == array.length()) {
      add(Reply.ofItems(open.pop().items()));
    }
  }
}
