package dev.carpool.lettuce.internal.client;

import io.lettuce.core.AbstractRedisClient;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A connection that can take its client with it, when it is all that the user holds. */
public interface ClientOwner {
  /** Returns the state of the connection's close. */
  Closer closer();

  /** Closes a connection once, and then the client that it owns. */
  final class Closer {
    private final AtomicBoolean closing = new AtomicBoolean();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private volatile @Nullable AbstractRedisClient client;

    /** Has the client shut down when the connection closes. */
    public void own(AbstractRedisClient owned) {
      client = owned;
    }

    CompletableFuture<Void> close(Supplier<CompletableFuture<Void>> connection) {
      if (!closing.compareAndSet(false, true)) {
        return closed;
      }
      AbstractRedisClient owned = client;
      CompletableFuture<Void> first = connection.get().handle((done, failure) -> null);
      return first
          .thenRun(() -> closed.complete(null))
          .thenCompose(done -> owned == null ? closed : owned.shutdownAsync());
    }
  }
}
