package dev.carpool.lettuce.internal.time;

import io.netty.util.concurrent.FastThreadLocalThread;
import java.util.concurrent.CompletableFuture;
import reactor.core.scheduler.Schedulers;

/** The threads that must never wait: Netty's, and Reactor's non-blocking ones. */
public final class EventLoops {
  private EventLoops() {}

  public static boolean isCurrent() {
    return Thread.currentThread() instanceof FastThreadLocalThread
        || Schedulers.isInNonBlockingThread();
  }

  /** Waits for a close, unless this is an event loop, which the close may need. */
  public static void awaitElsewhere(CompletableFuture<Void> closing) {
    if (!isCurrent()) {
      closing.exceptionally(failure -> null).join();
    }
  }
}
