package dev.carpool.jedis.internal.cluster;

import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.time.Nanos;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.exceptions.JedisClusterException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Runs a pipeline's commands in rounds: each node gets its share, and what did not run goes into
 * the next round. Commands on the same key never run out of order. No socket is held while another
 * is waited for, so pipelines cannot lock each other out, nor a frozen shard tie up the others.
 */
final class Volley {
  private static final Logger LOG = LoggerFactory.getLogger(Volley.class);

  private final Topology topology;
  private final Semaphore helpers;
  private final List<Shot> shots;
  // When the wait began: anew after a round in which a command ran, which may have blocked.
  private long start = Nanos.now();
  private int pauses;

  Volley(Topology topology, Semaphore helpers, List<Shot> shots) {
    this.topology = topology;
    this.helpers = helpers;
    this.shots = shots;
  }

  void run() {
    try {
      for (List<Shot> open = shots; !open.isEmpty(); open = toRepeat(open)) {
        fire(aim(open));
      }
    } catch (JedisException noNode) {
      // Thrown out of sync(), this would leave Jedis's pipeline ignoring every later one.
      shots.stream()
          .filter(shot -> Shot.UNFINISHED.equals(shot.outcome))
          .forEach(shot -> shot.outcome = noNode);
    }
  }

  /** A slot goes to one node in a round. Its commands that are bound elsewhere wait their turn. */
  private Map<Member, List<Shot>> aim(List<Shot> open) {
    Map<Member, List<Shot>> shares = new HashMap<>();
    Map<Integer, Member> slots = new HashMap<>();
    Set<Integer> waiting = new HashSet<>();
    for (Shot shot : open) {
      Member wanted = shot.slot == Topology.ANY_SLOT ? slots.get(shot.slot) : null;
      Member target = wanted != null ? wanted : shot.course.target();
      Member taken = slots.putIfAbsent(shot.slot, target);
      if ((taken != null && !taken.equals(target)) || waiting.contains(shot.slot)) {
        waiting.add(shot.slot);
        shot.sentTo = null;
      } else {
        shot.sentTo = target;
        shot.outcome = Shot.UNFINISHED;
        shares.computeIfAbsent(target, member -> new ArrayList<>()).add(shot);
      }
    }
    return shares;
  }

  /** The caller runs one share itself, and more if no helper is free. */
  private void fire(Map<Member, List<Shot>> shares) {
    List<CompletableFuture<Void>> helped = new ArrayList<>();
    List<Runnable> own = new ArrayList<>();
    shares.forEach((member, share) -> {
      long from = share.getFirst().course.startOfAttempt(member, start);
      Runnable task = () -> Shot.fire(member, share, from);
      if (own.isEmpty() || !tryHelper(task, helped)) {
        own.add(task);
      }
    });
    try {
      own.forEach(Runnable::run);
    } finally {
      CompletableFuture.allOf(helped.toArray(CompletableFuture<?>[]::new)).join();
    }
  }

  private boolean tryHelper(Runnable task, List<CompletableFuture<Void>> helped) {
    if (!helpers.tryAcquire()) {
      return false;
    }
    try {
      helped.add(
          CompletableFuture.runAsync(task, topology.fleet().crew())
              .whenComplete((done, failure) -> helpers.release()));
      return true;
    } catch (RejectedExecutionException closed) {
      helpers.release();
      return false;
    }
  }

  /** Returns the commands for the next round, after a pause if any needs one. */
  private List<Shot> toRepeat(List<Shot> round) {
    if (round.stream()
        .allMatch(one -> one.sentTo != null && !(one.outcome instanceof JedisException))) {
      return List.of();
    }
    if (round.stream().anyMatch(this::mayHaveBlocked)) {
      start = Nanos.now();
    }
    List<Shot> again = new ArrayList<>();
    Set<ByteBuffer> overtaken = new HashSet<>();
    boolean waitRan = false;
    Set<Shot> pausing = new HashSet<>();
    long deadline = Nanos.NEVER;
    for (int i = round.size() - 1; i >= 0; i--) {
      Shot shot = round.get(i);
      Course.Retry retry = retry(shot);
      List<ByteBuffer> keys = shot.keys();
      if (retry == Course.Retry.NEVER) {
        overtaken.addAll(keys);
        // It has counted the replicas that have the earlier writes, and would miss a repeated one.
        waitRan |= shot.command.trait() == CommandTrait.WAIT;
      } else if (shot.sentTo == null || (!waitRan && Collections.disjoint(overtaken, keys))) {
        again.add(shot);
        if (retry == Course.Retry.AFTER_PAUSE && shot.sentTo != null) {
          pausing.add(shot);
          deadline = Math.min(deadline, shot.course.deadline(shot.sentTo, start));
        }
      }
    }
    Collections.reverse(again);
    if (!pausing.isEmpty() && !Course.pause(pauses++, deadline)) {
      again.removeAll(pausing);
    }
    return Collections.unmodifiableList(again);
  }

  private boolean mayHaveBlocked(Shot shot) {
    return shot.sentTo != null
        && (!(shot.outcome instanceof JedisException)
            || (pauses == 0 && shot.command.trait() == CommandTrait.BLOCKING));
  }

  private Course.Retry retry(Shot shot) {
    Member from = shot.sentTo;
    if (from == null) {
      return Course.Retry.NOW;
    }
    if (!(shot.outcome instanceof JedisException failure)) {
      return Course.Retry.NEVER;
    }
    return shot.course.after(from, failure);
  }

  /** A {@code Response} throws only a {@code JedisDataException}, so other failures are wrapped. */
  List<@Nullable Object> replies() {
    List<@Nullable Object> replies = new ArrayList<>(shots.size());
    Map<JedisException, JedisClusterException> wrapped = new HashMap<>();
    JedisException cutShort = null;
    for (Shot shot : shots) {
      Object outcome = shot.outcome;
      if (Shot.UNFINISHED.equals(outcome)) {
        if (cutShort == null) {
          cutShort =
              new OutcomeUnknownException("The pipeline was cut short, outcome unknown", null);
        }
        outcome = cutShort;
      }
      replies.add(
          outcome instanceof JedisException failure && !(failure instanceof JedisDataException)
              ? wrapped.computeIfAbsent(failure, Volley::report)
              : outcome);
    }
    return replies;
  }

  private static JedisClusterException report(JedisException failure) {
    // As in Jedis, sync() does not throw, and the caller may never look at a response.
    LOG.error("Commands of a cluster pipeline failed: {}", failure.getMessage());
    return new JedisClusterException(failure.getMessage(), failure);
  }
}
