package dev.carpool.lettuce.internal.call;

import dev.carpool.redis.flow.EarlierWrites;
import dev.carpool.redis.flow.ReplicaWait;
import dev.carpool.redis.spi.ControlConnection;
import io.lettuce.core.output.CommandOutput;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lowers the answer of WAIT or WAITAOF to what is true of the writes on earlier sockets too. */
final class WaitOutput<K, V, T> extends DeferredOutput<K, V, T> {
  private final ReplicaWait wait;
  private final EarlierWrites earlier;
  private final List<Long> counts = new ArrayList<>();
  private volatile @Nullable List<Long> most;

  WaitOutput(
      CommandOutput<K, V, T> target, ReplicaWait wait, EarlierWrites earlier, boolean inMulti) {
    super(target);
    this.wait = wait;
    this.earlier = earlier;
    if (inMulti) {
      // EXEC reads the result at once, so there is no time to ask.
      most = ReplicaWait.counts(wait.none());
      passOn();
    }
  }

  @Override
  public void set(long count) {
    int index = counts.size();
    counts.add(count);
    add(() -> {
      List<Long> limits = most;
      target.set(limits == null ? count : Math.min(count, limits.get(index)));
    });
  }

  /** Tells whether the answer that has come must be {@linkplain #check checked} first. */
  boolean needsCheck() {
    return most == null && earlier.areUncounted() && counts.stream().anyMatch(count -> count > 0);
  }

  /** Asks the server, for as long as the call lasts, and then has the call take its answer. */
  void check(Call<?, ?, ?> call, Sender socket) {
    CompletionStage<ControlConnection> connecting = socket.server().connect();
    Consumer<List<Long>> answer =
        limits -> {
          most = limits;
          call.complete();
        };
    var _ = call.whenComplete((_, _) -> connecting.thenAccept(ControlConnection::close));
    var _ =
        connecting
            .thenCompose(server -> earlier.count(wait, server))
            .exceptionally(_ -> wait.none())
            .thenApply(ReplicaWait::counts)
            .thenAcceptAsync(answer, socket::execute);
  }
}
