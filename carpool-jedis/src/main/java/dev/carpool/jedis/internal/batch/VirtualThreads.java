package dev.carpool.jedis.internal.batch;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** {@code Thread.isVirtual()}, which is newer than this bytecode. */
final class VirtualThreads {
  private static final MethodHandle IS_VIRTUAL = lookUp();

  private VirtualThreads() {}

  static boolean isCurrent() {
    try {
      return (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
    } catch (Throwable impossible) {
      throw new LinkageError("Thread.isVirtual() failed", impossible);
    }
  }

  private static MethodHandle lookUp() {
    try {
      return MethodHandles.publicLookup()
          .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
    } catch (ReflectiveOperationException beforeJava19) {
      return MethodHandles.empty(MethodType.methodType(boolean.class, Thread.class));
    }
  }
}
