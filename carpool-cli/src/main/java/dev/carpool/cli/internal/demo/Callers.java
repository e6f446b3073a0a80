package dev.carpool.cli.internal.demo;

import dev.carpool.cli.internal.output.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Threads that each repeat one call, until they are stopped or any of them fails. */
final class Callers implements AutoCloseable {
  private static final Duration STOP_LIMIT = Duration.ofSeconds(10);

  /** One caller's next call. */
  interface Call {
    void run() throws InterruptedException;
  }

  private final List<Thread> threads = new ArrayList<>();
  private final CountDownLatch go = new CountDownLatch(1);
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
  private final String name;
  private volatile boolean stopped;

  /** Readies the threads, so that starting them is no part of what is timed. */
  Callers(String name, List<? extends Call> calls) {
    this.name = name;
    for (Call call : calls) {
      var thread = new Thread(() -> repeat(call), "demo-" + name);
      thread.setDaemon(true);
      threads.add(thread);
    }
    threads.forEach(Thread::start);
  }

  void start() {
    go.countDown();
  }

  boolean hasFailed() {
    return failure.get() != null;
  }

  /** Waits for the calls in flight, and throws if any call failed or hangs. */
  void stop() throws InterruptedException {
    stopped = true;
    long deadline = System.nanoTime() + STOP_LIMIT.toNanos();
    for (Thread thread : threads) {
      if (!hasFailed()) {
        TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
      }
    }
    Exception first = failure.get();
    if (first != null) {
      throw new IllegalStateException(
          "A call through " + name + " failed: " + Text.reason(first), first);
    }
    if (threads.stream().anyMatch(Thread::isAlive)) {
      throw new IllegalStateException("A call through " + name + " hangs");
    }
  }

  @Override
  public void close() {
    stopped = true;
    threads.forEach(Thread::interrupt);
  }

  private void repeat(Call call) {
    try {
      go.await();
      do {
        call.run();
      } while (!stopped);
    } catch (InterruptedException | RuntimeException e) {
      failure.compareAndSet(null, e);
      stopped = true;
    }
  }
}
