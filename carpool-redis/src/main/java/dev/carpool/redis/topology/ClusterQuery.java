package dev.carpool.redis.topology;

import static java.util.Comparator.comparingLong;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.time.Scheduler;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Asks nodes for their view of the cluster, each on a connection of its own, until one gives a view
 * of the right cluster. The next is asked as soon as one fails or is slow, so a frozen node costs a
 * moment and not a timeout.
 *
 * @param <L> the driver's form of the layout
 */
public final class ClusterQuery<L> {
  private static final long HEAD_START = Nanos.ofMillis(200);
  // How long the known nodes get to contradict a view that is not clearly of their cluster.
  private static final long SECOND_OPINIONS = Nanos.ofMillis(1000);

  private final ClusterIdentity identity;
  private final ClusterView.Format<L> format;
  private final Function<Address, ControlConnection.Connector> connectors;
  private final Scheduler scheduler;
  private final List<Address> sources;
  private final CompletableFuture<ClusterView<L>> result = new CompletableFuture<>();

  // Of the scheduler alone.
  private final List<ControlConnection> connections = new ArrayList<>();
  private final List<ClusterView<L>> doubtful = new ArrayList<>();
  private final Map<Address, Throwable> failures = new LinkedHashMap<>();
  private final Set<Address> silent = new HashSet<>();
  private int asked;

  private ClusterQuery(
      ClusterIdentity identity,
      ClusterView.Format<L> format,
      Function<Address, ControlConnection.Connector> connectors,
      Scheduler scheduler) {
    this.identity = identity;
    this.format = format;
    this.connectors = connectors;
    this.scheduler = scheduler;
    this.sources = identity.sources();
  }

  /**
   * Finds a view and has the identity adopt it. The stage ends on the scheduler, and fails with a
   * {@link NoAnswerException} if there is none.
   */
  public static <L> CompletionStage<ClusterView<L>> run(
      ClusterIdentity identity,
      ClusterView.Format<L> format,
      Function<Address, ControlConnection.Connector> connectors,
      Scheduler scheduler) {
    ClusterQuery<L> query = new ClusterQuery<>(identity, format, connectors, scheduler);
    scheduler.execute(query::askNext);
    return query.result;
  }

  /** Tells whether one node answers, and is in the cluster. */
  public static CompletionStage<Boolean> isMember(
      ClusterIdentity identity,
      ClusterView.Format<?> format,
      Address node,
      ControlConnection.Connector connector) {
    return Questions.askOnce(
            connector, server -> ask(server, format, node).thenApply(identity::recognises))
        .exceptionally(_ -> false);
  }

  private static <L> CompletionStage<ClusterView<L>> ask(
      ControlConnection server, ClusterView.Format<L> format, Address node) {
    return Questions.ask(server, format.command().toArray(String[]::new))
        .thenApply(reply -> ClusterIdentity.read(reply, node, format));
  }

  private void askNext() {
    if (result.isDone() || asked == sources.size()) {
      return;
    }
    Address node = sources.get(asked++);
    int turn = asked;
    silent.add(node);
    var _ =
        Questions.askOnce(
                () -> connectors.apply(node).connect(),
                server -> {
                  scheduler.execute(() -> onConnected(server));
                  return ask(server, format, node);
                })
            .whenComplete((view, failure) ->
                scheduler.execute(
                    failure == null
                        ? () -> onView(view)
                        : () -> onFailure(node, Questions.unwrap(failure))));
    scheduler.schedule(
        () -> {
          if (asked == turn) {
            askNext();
          }
        },
        HEAD_START);
  }

  private void onConnected(ControlConnection server) {
    connections.add(server);
    if (result.isDone()) {
      server.close();
    }
  }

  private void onView(ClusterView<L> view) {
    silent.remove(view.from());
    if (identity.recognises(view)) {
      finish(view);
      return;
    }
    doubtful.add(view);
    if (doubtful.size() == 1) {
      scheduler.schedule(this::decide, SECOND_OPINIONS);
      sources.forEach(_ -> askNext());
    }
    onFailure(view.from(), new Refusal("it belongs to another cluster"));
  }

  private void onFailure(Address node, Throwable failure) {
    failures.put(node, failure);
    if (!isTimeout(failure)) {
      silent.remove(node);
    }
    if (failures.size() == sources.size()) {
      decide();
    } else {
      askNext();
    }
  }

  /** Each driver has timeout types of its own, and they share only the word. */
  private static boolean isTimeout(@Nullable Throwable failure) {
    return failure != null
        && (failure.getClass().getSimpleName().contains("Timeout")
            || isTimeout(failure.getCause()));
  }

  private void decide() {
    finish(
        doubtful.stream()
            .filter(view -> identity.overlap(view) > 0 || identity.isSuccessor(view, silent))
            .max(comparingLong(identity::overlap))
            .orElse(null));
  }

  private void finish(@Nullable ClusterView<L> view) {
    if (result.isDone()) {
      return;
    }
    connections.forEach(ControlConnection::close);
    if (view == null) {
      result.completeExceptionally(new NoAnswerException(failures));
    } else {
      identity.adopt(view);
      result.complete(view);
    }
  }
}
