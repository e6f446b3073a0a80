package dev.carpool.redis.topology;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.time.Scheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Puts a question to one server again and again, on a connection that it keeps. A slow answer is
 * waited for as long as the user's timeouts allow, but new connections are tried beside it, since
 * that one may be black-holed. The first to answer is kept. All of it runs on the scheduler.
 */
final class Poller<C extends ControlConnection, A> {
  /** What is asked, and who hears the answer. */
  interface Subject<C, A> {
    /** Connects with the user's timeouts if {@code patient}, and otherwise with a few seconds. */
    CompletionStage<C> open(boolean patient);

    CompletionStage<A> ask(C connection);

    void onAnswer(A answer);

    /** Takes a failure, which is {@code conclusive} if it had the user's timeouts. */
    void onFailure(Throwable failure, boolean conclusive);

    /** Returns the time from an answer to the next question. */
    long period();
  }

  private static final long LEAST_PATIENCE = Nanos.ofMillis(2000);
  private static final long FIRST_RETRY = Nanos.ofMillis(250);
  private static final long LATER_RETRY = Nanos.ofMillis(1000);

  private final class Attempt {
    final long began = scheduler.now();
    final boolean patient;
    @Nullable C connection;

    Attempt(boolean patient) {
      this.patient = patient;
    }

    void close() {
      if (connection != null) {
        connection.close();
      }
    }
  }

  private final Scheduler scheduler;
  private final Subject<C, A> subject;
  private final List<Attempt> attempts = new ArrayList<>();
  private @Nullable Attempt kept;
  private long patience = LEAST_PATIENCE;
  // Only the latest timer counts.
  private long timers;
  private boolean hurried;
  private boolean failing;
  private boolean closed;

  Poller(Scheduler scheduler, Subject<C, A> subject) {
    this.scheduler = scheduler;
    this.subject = subject;
  }

  /** Asks now, or as soon as the open question is answered. */
  void poll() {
    if (attempts.isEmpty()) {
      begin();
    } else {
      hurried = true;
    }
  }

  /** As {@link #poll}, but it does not cut short the wait after a failure. */
  void hurry() {
    if (!failing) {
      poll();
    }
  }

  private void begin() {
    if (closed) {
      return;
    }
    Attempt earlier = kept;
    kept = null;
    Attempt attempt =
        new Attempt(
            earlier != null ? earlier.patient : attempts.stream().noneMatch(one -> one.patient));
    attempts.add(attempt);
    beginAfter(patience);
    if (earlier != null && earlier.connection != null) {
      onOpen(attempt, earlier.connection);
      return;
    }
    var _ =
        CompletableFuture.completedFuture(attempt.patient)
            .thenCompose(subject::open)
            .whenCompleteAsync(
                (connection, failure) -> {
                  if (failure == null) {
                    onOpen(attempt, connection);
                  } else {
                    onFailure(attempt, failure);
                  }
                },
                scheduler);
  }

  private void onOpen(Attempt attempt, C connection) {
    attempt.connection = connection;
    if (!attempts.contains(attempt)) {
      attempt.close();
      return;
    }
    var _ =
        CompletableFuture.completedFuture(connection)
            .thenCompose(subject::ask)
            .whenComplete((answer, failure) ->
                scheduler.execute(
                    failure == null
                        ? () -> onAnswer(attempt, answer)
                        : () -> onFailure(attempt, failure)));
  }

  private void onAnswer(Attempt attempt, A answer) {
    if (!attempts.remove(attempt)) {
      return;
    }
    closeAttempts();
    kept = attempt;
    failing = false;
    long took = scheduler.now() - attempt.began;
    // One stall must not make the next black hole slow to find.
    patience = Math.clamp(2 * took, LEAST_PATIENCE, 2 * patience);
    boolean again = hurried;
    hurried = false;
    try {
      subject.onAnswer(answer);
    } finally {
      if (attempts.isEmpty()) {
        beginAfter(again ? 0 : subject.period());
      }
    }
  }

  private void onFailure(Attempt attempt, Throwable failure) {
    if (!attempts.remove(attempt)) {
      return;
    }
    attempt.close();
    if (attempts.isEmpty()) {
      beginAfter(failing ? LATER_RETRY : FIRST_RETRY);
    }
    failing = true;
    subject.onFailure(Questions.unwrap(failure), attempt.patient);
  }

  private void beginAfter(long delay) {
    long timer = ++timers;
    scheduler.schedule(
        () -> {
          if (timer == timers) {
            begin();
          }
        },
        delay);
  }

  private void closeAttempts() {
    attempts.forEach(Attempt::close);
    attempts.clear();
  }

  void close() {
    closed = true;
    closeAttempts();
    if (kept != null) {
      kept.close();
    }
  }
}
