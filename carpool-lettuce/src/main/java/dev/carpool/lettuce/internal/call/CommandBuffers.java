package dev.carpool.lettuce.internal.call;

import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Memory for encoding. A command's bytes are a plain array, which needs no release. A huge command
 * goes into direct memory, where stock Lettuce has it, so that it needs no more heap.
 */
public final class CommandBuffers extends AbstractByteBufAllocator {
  private static final CommandBuffers INSTANCE = new CommandBuffers();
  private static final int USUAL_SIZE = 128;
  private static final int LARGE = 4096;
  private static final int HUGE = 4 << 20;

  private static final class TooLargeForHeap extends RuntimeException {
    private static final long serialVersionUID = 1;

    TooLargeForHeap() {
      super(null, null, false, false);
    }
  }

  private static class GrowingArray extends UnpooledHeapByteBuf {
    GrowingArray(int capacity, int most) {
      super(INSTANCE, capacity, most);
    }

    /** Many small arguments, or the pieces that a codec streams, must not each cost a copy. */
    @Override
    public ByteBuf capacity(int wanted) {
      int ample = Math.min(maxCapacity(), capacity() + capacity() / 2);
      return super.capacity(Math.max(fitting(wanted), ample));
    }
  }

  /**
   * Takes a whole command. A plain codec may hand over the caller's own buffer, which can be read
   * only once, so its huge command moves to direct memory without being encoded again.
   */
  private static final class Target extends GrowingArray {
    // What comes before the bytes in the array.
    private @Nullable ByteBuf overflow;

    Target() {
      super(USUAL_SIZE, Integer.MAX_VALUE);
    }

    @Override
    public ByteBuf writeBytes(ByteBuffer piece) {
      // Leaves room for the short words that may follow.
      if (overflow == null && piece.remaining() < HUGE - 16 * LARGE - writerIndex()) {
        return super.writeBytes(piece);
      }
      if (overflow == null) {
        overflow = ByteBufAllocator.DEFAULT.directBuffer();
      }
      overflow.writeBytes(this).writeBytes(piece);
      return clear();
    }

    ByteBuf takeAll() {
      return overflow == null ? this : overflow.writeBytes(this).retain();
    }

    void releaseOverflow() {
      if (overflow != null) {
        overflow.release();
      }
    }
  }

  private CommandBuffers() {}

  /** Returns the command's wire form, which is to be given to {@link #release}. */
  static ByteBuf encode(RedisCommand<?, ?, ?> command) {
    Target target = new Target();
    try {
      command.encode(target);
      return target.takeAll();
    } catch (RuntimeException failure) {
      // A codec may wrap it.
      if (!(failure instanceof TooLargeForHeap || failure.getCause() instanceof TooLargeForHeap)) {
        throw failure;
      }
    } finally {
      target.releaseOverflow();
    }
    ByteBuf direct = ByteBufAllocator.DEFAULT.directBuffer();
    try {
      command.encode(direct);
      return direct;
    } catch (RuntimeException | Error failure) {
      direct.release();
      throw failure;
    }
  }

  /** Ends one use of a command's bytes. */
  public static void release(ByteBuf bytes) {
    if (bytes.isDirect()) {
      bytes.release();
    }
  }

  private static int fitting(int capacity) {
    if (capacity > HUGE) {
      throw new TooLargeForHeap();
    }
    return capacity;
  }

  /** Lettuce asks here for a codec's scratch space, and releases that itself. */
  @Override
  protected ByteBuf newHeapBuffer(int capacity, int most) {
    return capacity < LARGE
        ? new GrowingArray(capacity, most)
        : ByteBufAllocator.DEFAULT.heapBuffer(fitting(capacity), most);
  }

  @Override
  protected ByteBuf newDirectBuffer(int capacity, int most) {
    return ByteBufAllocator.DEFAULT.directBuffer(capacity, most);
  }

  @Override
  public boolean isDirectBufferPooled() {
    return ByteBufAllocator.DEFAULT.isDirectBufferPooled();
  }

  /** Netty's powers of two would give a value of 256 KB twice that, which no limit counts. */
  @Override
  public int calculateNewCapacity(int needed, int most) {
    return (int) Math.min(most, (long) needed + Math.min(needed, LARGE));
  }
}
