package dev.carpool.lettuce.internal.pool;

import dev.carpool.Lifecycle;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.time.Timeouts;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.StatefulConnection;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** Opens, validates and closes the pool's connections. Only opening and validating ever block. */
final class ConnectionLifecycle implements Lifecycle<Pooled> {
  private final Supervisor supervisor;
  private final Supplier<? extends CompletionStage<? extends StatefulConnection<?, ?>>> connect;
  private final Runnable onSilence;
  private final Set<Pooled> open = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Void> drained = new CompletableFuture<>();
  private volatile boolean finished;

  ConnectionLifecycle(
      Supervisor supervisor,
      Supplier<? extends CompletionStage<? extends StatefulConnection<?, ?>>> connect,
      Runnable onSilence) {
    this.supervisor = supervisor;
    this.connect = connect;
    this.onSilence = onSilence;
  }

  @Override
  public Pooled create() throws Exception {
    CompletableFuture<? extends StatefulConnection<?, ?>> opening =
        connect.get().toCompletableFuture();
    try {
      Pooled pooled = new Pooled(opening.get());
      pooled.greet(supervisor);
      open.add(pooled);
      return pooled;
    } catch (Exception e) {
      var _ = opening.thenCompose(StatefulConnection::closeAsync);
      throw e instanceof ExecutionException && e.getCause() instanceof Exception cause ? cause : e;
    }
  }

  @Override
  public void activate(Pooled pooled) {
    if (!pooled.isIntact()) {
      throw new RedisConnectionException("The connection was lost while it was idle");
    }
  }

  @Override
  public boolean validate(Pooled pooled) throws Exception {
    return validate(pooled, Timeouts.DEFAULT_CONNECT);
  }

  @Override
  public boolean validate(Pooled pooled, Duration timeout) throws Exception {
    try {
      return pooled.answers(timeout);
    } catch (TimeoutException silent) {
      // Trying each of the others in turn would use up the borrower's time.
      onSilence.run();
      return false;
    }
  }

  /** May run on an event loop, which the close itself needs. */
  @Override
  public void destroy(Pooled pooled) {
    var _ = pooled.connection().closeAsync();
    open.remove(pooled);
    if (finished && open.isEmpty()) {
      drained.complete(null);
    }
  }

  /** Tells that the pool has closed. The future completes when its last connection has. */
  CompletableFuture<Void> finish() {
    finished = true;
    if (open.isEmpty()) {
      drained.complete(null);
    }
    return drained;
  }
}
