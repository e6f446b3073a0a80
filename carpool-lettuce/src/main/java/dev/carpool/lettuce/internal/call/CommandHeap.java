package dev.carpool.lettuce.internal.call;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;

/**
 * Memory for encoding. A command's bytes are a plain array, which needs no release on the many
 * paths by which a command can end. Lettuce also asks here for scratch space, three times the
 * length of a string, and releases that itself.
 */
final class CommandHeap extends AbstractByteBufAllocator {
  private static final CommandHeap INSTANCE = new CommandHeap();
  private static final int USUAL_SIZE = 128;
  private static final int LARGE = 4096;

  private CommandHeap() {}

  static ByteBuf newCommand() {
    return newArray(USUAL_SIZE, Integer.MAX_VALUE);
  }

  private static ByteBuf newArray(int capacity, int most) {
    return new UnpooledHeapByteBuf(INSTANCE, capacity, most) {
      /** Many small arguments, or the pieces that a codec streams, must not each cost a copy. */
      @Override
      public ByteBuf capacity(int wanted) {
        return super.capacity(
            Math.max(wanted, Math.min(maxCapacity(), capacity() + capacity() / 2)));
      }
    };
  }

  @Override
  protected ByteBuf newHeapBuffer(int capacity, int most) {
    return capacity < LARGE
        ? newArray(capacity, most)
        : ByteBufAllocator.DEFAULT.heapBuffer(capacity, most);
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
