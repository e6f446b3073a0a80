package dev.carpool.jedis.internal.wire;

import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Connects to whichever of a name's addresses accepts first. The next is tried as soon as one
 * fails, or has been silent for a moment; the silent one stays in the race.
 */
final class AddressRace {
  private static final long HEAD_START = Nanos.ofMillis(250);

  /** Connects a socket, within the connect timeout. */
  interface Connect {
    void run(GuardedSocket socket, InetSocketAddress address) throws IOException;
  }

  private record Outcome(GuardedSocket socket, @Nullable Throwable failure) {}

  private AddressRace() {}

  /** Returns the winner, and discards every other socket that it made. */
  static GuardedSocket run(
      List<InetSocketAddress> addresses,
      Supplier<GuardedSocket> maker,
      Connect connect,
      Consumer<GuardedSocket> discard,
      Executor workers)
      throws IOException {
    BlockingQueue<Outcome> outcomes = new LinkedBlockingQueue<>();
    List<GuardedSocket> losers = new ArrayList<>();
    Executor executor = addresses.size() == 1 ? Runnable::run : workers;
    try {
      for (int started = 0, failed = 0; ; ) {
        if (started < addresses.size()) {
          GuardedSocket socket = maker.get();
          InetSocketAddress address = addresses.get(started++);
          losers.add(socket);
          executor.execute(() -> outcomes.add(attempt(connect, socket, address)));
        }
        Outcome outcome =
            started < addresses.size()
                ? outcomes.poll(HEAD_START, TimeUnit.NANOSECONDS)
                : outcomes.take();
        if (outcome != null && outcome.failure == null) {
          losers.remove(outcome.socket);
          return outcome.socket;
        }
        if (outcome != null && ++failed == addresses.size()) {
          throw outcome.failure instanceof IOException io ? io : new IOException(outcome.failure);
        }
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while connecting");
    } finally {
      losers.forEach(discard);
    }
  }

  private static Outcome attempt(Connect connect, GuardedSocket socket, InetSocketAddress address) {
    try {
      connect.run(socket, address);
      return new Outcome(socket, null);
    } catch (Throwable failure) {
      return new Outcome(socket, failure);
    }
  }
}
