package dev.carpool.lettuce.internal.call;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A command's bytes, which are kept only while they are soon needed, and else made again. Lettuce
 * shows a command's arguments in no other way than by encoding them.
 */
public final class EncodedCommand implements Arguments {
  // The rules read names, options and keys, and no value is copied whole for them.
  private static final int LONGEST_PART = 4096;

  private static final AtomicReferenceFieldUpdater<EncodedCommand, ByteBuf> KEPT =
      AtomicReferenceFieldUpdater.newUpdater(EncodedCommand.class, ByteBuf.class, "kept");

  private final RedisCommand<?, ?, ?> command;
  // A direct buffer is retained and released under the monitor.
  private volatile @Nullable ByteBuf kept;
  private volatile byte @Nullable [][] parts;

  public EncodedCommand(RedisCommand<?, ?, ?> command) {
    this.command = command;
  }

  /** Encodes the command unless its bytes are kept, and returns their number. Throws as a codec. */
  int keep() {
    ByteBuf bytes = kept;
    if (bytes == null) {
      bytes = CommandBuffers.encode(command);
      KEPT.lazySet(this, bytes);
    }
    return bytes.writerIndex();
  }

  /** Lets go of bytes on the heap, unless the codec has used up the arguments in making them. */
  void dropIfRepeatable() {
    ByteBuf bytes = kept;
    if (bytes != null && !bytes.isDirect() && encodesAgainTo(bytes.writerIndex())) {
      drop();
    }
  }

  private boolean encodesAgainTo(int size) {
    try {
      ByteBuf again = CommandBuffers.encode(command);
      int sizeAgain = again.writerIndex();
      CommandBuffers.release(again);
      return sizeAgain == size;
    } catch (RuntimeException _) {
      return false;
    }
  }

  /** Lets go of the bytes. Any thread may, at any time. */
  @SuppressWarnings("NullAway") // The field is nullable.
  void drop() {
    ByteBuf bytes = kept;
    if (bytes != null && bytes.isDirect()) {
      dropDirect();
    } else if (bytes != null) {
      KEPT.compareAndSet(this, bytes, null);
    }
    if (parts != null) {
      parts = null;
    }
  }

  private synchronized void dropDirect() {
    ByteBuf bytes = kept;
    if (bytes != null) {
      kept = null;
      CommandBuffers.release(bytes);
    }
  }

  /** Returns the wire form, to be left unchanged and given to {@link CommandBuffers#release}. */
  public ByteBuf acquire() {
    ByteBuf bytes = acquireIfKept();
    return bytes != null ? bytes : CommandBuffers.encode(command);
  }

  @Nullable ByteBuf acquireIfKept() {
    ByteBuf bytes = kept;
    return bytes != null && bytes.isDirect() ? retainDirect() : bytes;
  }

  private synchronized @Nullable ByteBuf retainDirect() {
    ByteBuf bytes = kept;
    return bytes != null && bytes.isDirect() ? bytes.retain() : bytes;
  }

  /** Returns how long the server may hold the reply, or {@link Commands#FOREVER}. */
  public long blockMillis(CommandTrait trait, CommandCatalog catalog) {
    return trait == CommandTrait.BLOCKING || trait == CommandTrait.WAIT
        ? Commands.blockMillis(catalog.resolve(this))
        : 0;
  }

  @Override
  public int size() {
    return command.getArgs() == null ? 1 : 1 + command.getArgs().count();
  }

  @Override
  public byte[] get(int index) {
    if (index == 0) {
      return command.getType().getBytes();
    }
    byte[][] all = parts();
    return index < all.length ? all[index] : new byte[0];
  }

  private byte[][] parts() {
    byte[][] found = parts;
    if (found == null) {
      ByteBuf bytes = acquire();
      try {
        found = split(bytes.duplicate());
      } finally {
        CommandBuffers.release(bytes);
      }
      parts = found;
    }
    return found;
  }

  private static byte[][] split(ByteBuf in) {
    byte[][] found = new byte[header(in)][];
    for (int i = 0; i < found.length; i++) {
      int length = header(in);
      found[i] = ByteBufUtil.getBytes(in, in.readerIndex(), Math.min(length, LONGEST_PART));
      in.skipBytes(length + 2);
    }
    return found;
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
