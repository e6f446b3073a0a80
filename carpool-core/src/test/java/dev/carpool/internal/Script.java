package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.Lifecycle;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A life cycle of the numbers 1, 2, 3... that logs its calls. A call, named as in {@code "validate
 * 2"} or for all objects as {@code "validate"}, can be made to misbehave.
 */
final class Script implements Lifecycle<Integer> {
  enum Act {
    THROW,
    THROW_ERROR,
    /** Blocks until released and ignores interrupts, as a socket's read does. */
    HANG,
    SAY_INVALID
  }

  final Queue<String> calls = new ConcurrentLinkedQueue<>();
  final Map<Integer, CloseReason> destroyed = new ConcurrentHashMap<>();
  final List<Duration> validationTimeouts = new CopyOnWriteArrayList<>();
  final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  volatile Runnable onCreate = () -> {};
  volatile boolean ownTimeouts;
  volatile boolean onCaller;
  volatile boolean keeps;
  volatile @Nullable IOException createFailure;
  final AtomicBoolean failOnce = new AtomicBoolean();
  private final Map<String, Act> acts = new ConcurrentHashMap<>();
  private final AtomicInteger numbers = new AtomicInteger();

  // Guarded by this.
  private int hanging;
  private int releases;

  void on(String call, Act act) {
    acts.put(call, act);
  }

  /** Lets later calls succeed; those that hang go on hanging. */
  void heal() {
    acts.clear();
  }

  synchronized void release() {
    heal();
    hanging = 0;
    releases++;
    notifyAll();
  }

  synchronized int hanging() {
    return hanging;
  }

  long count(String method) {
    return calls.stream().filter(call -> call.startsWith(method)).count();
  }

  @Override
  public Integer create() throws IOException {
    int number = numbers.incrementAndGet();
    onCreate.run();
    call("create", number);
    IOException failure = failOnce.getAndSet(false) ? new IOException("once") : createFailure;
    if (failure != null) {
      throw failure;
    }
    return number;
  }

  @Override
  public boolean hasOwnTimeouts() {
    return ownTimeouts;
  }

  @Override
  public boolean keepsUntilReplaceable() {
    return keeps;
  }

  @Override
  public boolean runsOnCaller() {
    return onCaller;
  }

  @Override
  public void activate(Integer object) throws IOException {
    call("activate", object);
  }

  @Override
  public boolean validate(Integer object) throws IOException {
    return call("validate", object);
  }

  @Override
  public boolean validate(Integer object, Duration timeout) throws IOException {
    validationTimeouts.add(timeout);
    return call("validate", object);
  }

  @Override
  public void passivate(Integer object) throws IOException {
    call("passivate", object);
  }

  @Override
  public boolean wasUsedWithin(Integer object, Duration period) {
    if (acts.get("wasUsedWithin") == Act.HANG) {
      hang();
    }
    return false;
  }

  @Override
  public void destroy(Integer object, CloseReason reason) throws IOException {
    destroyed.put(object, reason);
    call("destroy", object);
  }

  private boolean call(String method, int object) throws IOException {
    String call = method + " " + object;
    calls.add(call);
    threads.add(Thread.currentThread());
    Act act = acts.getOrDefault(call, acts.get(method));
    switch (act) {
      case THROW -> throw new IOException(call + " failed");
      case THROW_ERROR -> throw new LinkageError(call + " failed");
      case HANG -> hang();
      case null, default -> {}
    }
    return act != Act.SAY_INVALID;
  }

  private synchronized void hang() {
    hanging++;
    boolean interrupted = false;
    for (int seen = releases; seen == releases; ) {
      try {
        wait();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
