package dev.carpool.lettuce.internal.call;

import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;

/**
 * Memory for encoding. A command's bytes are a plain array, which needs no release. A huge command
 * is encoded again into direct memory, where stock Lettuce has it, so that it needs no more heap.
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

  private CommandBuffers() {}

  /** Returns the command's wire form, which is to be given to {@link #release}. */
  static ByteBuf encode(RedisCommand<?, ?, ?> command) {
    try {
      ByteBuf onHeap = newArray(USUAL_SIZE, Integer.MAX_VALUE);
      command.encode(onHeap);
      return onHeap;
    } catch (RuntimeException failure) {
      // A codec may wrap it.
      if (!(failure instanceof TooLargeForHeap || failure.getCause() instanceof TooLargeForHeap)) {
        throw failure;
      }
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

  private static ByteBuf newArray(int capacity, int most) {
    return new UnpooledHeapByteBuf(INSTANCE, capacity, most) {
      /** Many small arguments, or the pieces that a codec streams, must not each cost a copy. */
      @Override
      public ByteBuf capacity(int wanted) {
        int ample = Math.min(maxCapacity(), capacity() + capacity() / 2);
        return super.capacity(Math.max(fitting(wanted), ample));
      }
    };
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
        ? newArray(capacity, most)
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
