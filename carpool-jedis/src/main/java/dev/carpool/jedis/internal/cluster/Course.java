package dev.carpool.jedis.internal.cluster;

import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.flow.Replay;
import dev.carpool.redis.time.Nanos;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisAskDataException;
import redis.clients.jedis.exceptions.JedisClusterException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisRedirectionException;

/**
 * One command's way through the cluster after a first attempt has failed. It is tried again only if
 * it is certain not to have run (a node refused it, or it was never sent), or is a read.
 */
final class Course {
  /** When to try again. */
  enum Retry {
    NOW,
    AFTER_PAUSE,
    NEVER
  }

  // MOVED and then ASK is the longest way while the nodes agree. Beyond it they need time to.
  private static final int QUICK_REDIRECTS = 2;
  private static final long FIRST_PAUSE = Nanos.ofMillis(4);
  private static final long LONGEST_PAUSE = Nanos.ofMillis(100);

  // Stock throws TRYAGAIN and CLUSTERDOWN at once, so a caller is not kept long for them.
  private static final long REFUSAL_RETRY_TIME = Nanos.ofMillis(2000);

  private final Topology topology;
  private final int slot;
  private final RetryLimits limits;
  private final Set<Member> redirectors = new HashSet<>();
  private @Nullable Member redirectedTo;
  private boolean asking;
  private int redirectsInARow;
  private int lostReads;
  private boolean onlyRefused = true;

  Course(Topology topology, int slot, RetryLimits limits) {
    this.topology = topology;
    this.slot = slot;
    this.limits = limits;
  }

  /** Returns where the next attempt goes. */
  Member target() {
    return redirectedTo != null ? redirectedTo : topology.owner(slot);
  }

  /** Tells whether the next attempt must follow ASKING. */
  boolean isAsking() {
    return asking;
  }

  /** Returns the maxWait that the user set on Carpool itself, which bounds retries too, or 0. */
  private static long ownMaxWait(Member member) {
    PoolConfig config = member.node().engine().config();
    return config.maxWaitCoversCreation() ? config.maxWaitNanos() : 0;
  }

  /** Returns the instant after which no attempt begins, given when the wait began. */
  long deadline(Member member, long start) {
    long maxWait = ownMaxWait(member);
    long asOnStock = onlyRefused ? REFUSAL_RETRY_TIME : limits.retryTime();
    return Nanos.plus(
        start, maxWait > 0 && lostReads == 0 ? maxWait : Math.max(maxWait, asOnStock));
  }

  /** Returns what the next attempt's own waits count from: only a maxWait covers all attempts. */
  long startOfAttempt(Member member, long start) {
    return ownMaxWait(member) > 0 && lostReads == 0 ? start : Nanos.now();
  }

  /**
   * Tells whether a command that may have run can be sent again. WAIT would count on another
   * socket.
   */
  static boolean isRepeatable(Command command) {
    return command.trait() != CommandTrait.WAIT && Replay.isRepeatable(command, command.trait());
  }

  /** As {@link #after}, for a command that {@link #isRepeatable}. */
  Retry afterRead(Member from, JedisException failure) {
    Retry retry = after(from, failure);
    return failure instanceof OutcomeUnknownException
            && ++lostReads < limits.attempts()
            && !topology.fleet().isClosed()
        ? Retry.AFTER_PAUSE
        : retry;
  }

  Retry after(Member from, JedisException failure) {
    onlyRefused &=
        !(failure instanceof JedisConnectionException
            || failure instanceof JedisRedirectionException);
    asking = failure instanceof JedisAskDataException;
    if (failure instanceof JedisRedirectionException redirect) {
      redirectedTo = topology.follow(from, redirect);
      redirectsInARow++;
      // Nodes that point at each other will soon agree, so the deadline bounds that, not the count.
      redirectors.add(from);
      return redirectors.size() > limits.maxRedirects()
          ? Retry.NEVER
          : redirectsInARow > QUICK_REDIRECTS ? Retry.AFTER_PAUSE : Retry.NOW;
    }
    redirectedTo = null;
    redirectsInARow = 0;
    redirectors.clear();
    if (failure instanceof JedisConnectionException || failure instanceof JedisClusterException) {
      topology.markStale();
    }
    return mayPass(from, failure) && !topology.fleet().isClosed() ? Retry.AFTER_PAUSE : Retry.NEVER;
  }

  private static boolean mayPass(Member from, JedisException failure) {
    if (failure instanceof CommandNotSentException) {
      // A caller who has waited for a busy pool as long as it asked to is not made to wait again.
      return !(failure.getCause() instanceof PoolException cause
          && (cause.reason() == PoolException.Reason.EXHAUSTED
              || (cause.reason() == PoolException.Reason.TIMEOUT && cause.getCause() == null)));
    }
    String reply = String.valueOf(failure.getMessage());
    // In the server's own words, since a script may have written before it answers "TRYAGAIN".
    return reply.startsWith("TRYAGAIN Multiple keys request")
        || reply.startsWith("CLUSTERDOWN The cluster is down")
        || reply.startsWith("CLUSTERDOWN Hash slot not served")
        || (!from.isPrimary() && (reply.startsWith("LOADING ") || reply.startsWith("MASTERDOWN ")));
  }

  /**
   * Pauses before a retry, longer each time.
   *
   * @return false if the deadline leaves no time for one, or the thread is interrupted
   */
  static boolean pause(int earlierPauses, long deadline) {
    long longest = Math.min(LONGEST_PAUSE, FIRST_PAUSE << Math.min(earlierPauses, Byte.SIZE));
    long end = Nanos.now() + ThreadLocalRandom.current().nextLong(longest / 2, longest);
    while (end < deadline && !Thread.currentThread().isInterrupted()) {
      long left = end - Nanos.now();
      if (left <= 0) {
        return true;
      }
      LockSupport.parkNanos(left);
    }
    return false;
  }
}
