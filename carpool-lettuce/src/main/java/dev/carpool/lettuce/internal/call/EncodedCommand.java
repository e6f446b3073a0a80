package dev.carpool.lettuce.internal.call;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A command's bytes, made on first need. Lettuce shows a command's arguments in no other way than
 * by encoding them.
 */
public final class EncodedCommand implements Arguments {

  private final RedisCommand<?, ?, ?> command;
  private @Nullable ByteBuf bytes;
  private @Nullable List<ByteBuf> parts;

  public EncodedCommand(RedisCommand<?, ?, ?> command) {
    this.command = command;
  }

  /** Returns the wire form, which the caller must not move or change. Throws what a codec does. */
  ByteBuf bytes() {
    if (bytes == null) {
      ByteBuf encoded = CommandHeap.newCommand();
      command.encode(encoded);
      bytes = encoded;
    }
    return bytes;
  }

  /** Returns how long the server may hold the reply, or {@link Commands#FOREVER}. */
  public long blockMillis(CommandTrait trait) {
    return trait == CommandTrait.BLOCKING || trait == CommandTrait.WAIT
        ? Commands.blockMillis(this)
        : 0;
  }

  @Override
  public int size() {
    return parts().size();
  }

  @Override
  public byte[] get(int index) {
    return index == 0 ? command.getType().getBytes() : ByteBufUtil.getBytes(parts().get(index));
  }

  private List<ByteBuf> parts() {
    if (parts == null) {
      ByteBuf in = bytes().duplicate();
      List<ByteBuf> found = new ArrayList<>();
      for (int left = header(in); left > 0; left--) {
        found.add(in.readSlice(header(in)));
        in.skipBytes(2);
      }
      parts = found;
    }
    return parts;
  }

  /** Reads the number of a line such as {@code *3} or {@code $5}. */
  private static int header(ByteBuf in) {
    in.skipBytes(1);
    int number = 0;
    for (byte digit = in.readByte(); digit != '\r'; digit = in.readByte()) {
      number = number * 10 + digit - '0';
    }
    in.skipBytes(1);
    return number;
  }
}
