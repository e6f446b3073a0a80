package dev.carpool.comparison.run;

import dev.carpool.comparison.run.Failure.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** What one workload did on one side. Its monitor guards all fields. */
final class Journal {
  private final Timeline timeline;
  private final List<Failure> failures = new ArrayList<>();
  private final Map<Object, Long> running = new HashMap<>();
  private final Map<String, Span> expected = new HashMap<>();
  private final Set<String> heard = new HashSet<>();
  private boolean expecting;
  private boolean stopped;
  private int returned;
  private long slowest;
  private long lastProgress;

  Journal(Timeline timeline) {
    this.timeline = timeline;
  }

  /** Runs a call that says whether its reply was right, and tells whether all went well. */
  boolean call(BooleanSupplier call) {
    Object token = new Object();
    long start = begin(token);
    try {
      boolean right = call.getAsBoolean();
      end(token, right ? List.of() : List.of(since(start, Kind.WRONG_REPLY, null)));
      return right;
    } catch (RuntimeException e) {
      end(token, List.of(since(start, Kind.THREW, e)));
      return false;
    }
  }

  /** Runs a call that waits for messages, and so may never return. Tells whether it did. */
  boolean listen(Runnable call, boolean afterFailure) {
    long start = timeline.now();
    try {
      call.run();
      return true;
    } catch (RuntimeException e) {
      add(since(start, afterFailure ? Kind.THREW_AGAIN : Kind.THREW, e));
      return false;
    }
  }

  /** Notes the error that ended a listener. It stands for all the messages that go unheard. */
  synchronized void stop(Throwable error) {
    stopped = true;
    failures.add(since(timeline.now(), Kind.LISTENER_STOPPED, error));
  }

  /** From now on the listener is known to be in place, so messages count. */
  synchronized void beginExpecting() {
    expecting = true;
  }

  synchronized boolean isExpecting() {
    return expecting;
  }

  synchronized void expect(String message, Span sent) {
    expected.put(message, sent);
  }

  synchronized void hear(String message) {
    heard.add(message);
    lastProgress = timeline.now();
  }

  synchronized void add(Failure failure) {
    failures.add(failure);
  }

  /** The failures so far, with the calls and messages that are still outstanding. */
  synchronized List<Failure> failures() {
    List<Failure> all = new ArrayList<>(failures);
    running.values().forEach(start -> all.add(since(start, Kind.NEVER_RETURNED, null)));
    expected.forEach((message, sent) -> {
      if (!stopped && !heard.contains(message)) {
        all.add(new Failure(Kind.MESSAGE_LOST, sent, null));
      }
    });
    return all;
  }

  synchronized boolean hasCallRunning() {
    return !running.isEmpty();
  }

  synchronized int callsReturned() {
    return returned;
  }

  synchronized int messagesHeard() {
    return heard.size();
  }

  synchronized long slowestMillis() {
    return slowest;
  }

  synchronized long lastProgress() {
    return lastProgress;
  }

  private synchronized long begin(Object token) {
    long start = timeline.now();
    running.put(token, start);
    return start;
  }

  private synchronized void end(Object token, List<Failure> outcome) {
    lastProgress = timeline.now();
    slowest = Math.max(slowest, lastProgress - running.remove(token));
    failures.addAll(outcome);
    if (outcome.isEmpty()) {
      returned++;
    }
  }

  private Failure since(long start, Kind kind, Throwable error) {
    return new Failure(kind, new Span(start, timeline.now()), error);
  }
}
