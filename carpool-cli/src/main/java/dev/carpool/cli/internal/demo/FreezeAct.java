package dev.carpool.cli.internal.demo;

import dev.carpool.cli.internal.server.Target;
import dev.carpool.launcher.ServerProcess;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisException;

/** The second act: both pools carry light traffic while the throwaway server freezes and thaws. */
final class FreezeAct {
  private static final int CALLERS = 64;
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final Duration LEAD_IN = Duration.ofMillis(500);
  private static final Duration RECOVERY_LIMIT = Duration.ofSeconds(10);

  record Result(double frozenMillis, int callers, Figures jedisPool, Figures carpool) {}

  /** A caller hung if it got neither a reply nor an error from the freeze to the thaw. */
  record Figures(
      double longestCallMillis,
      int hungCallers,
      long failedCalls,
      @Nullable Double recoveryMillis,
      long wrongReplies) {}

  private final ServerProcess server;
  private final Target target;
  private final Progress progress;

  FreezeAct(ServerProcess server, Target target, Progress progress) {
    this.server = server;
    this.target = target;
    this.progress = progress;
  }

  Result run(Duration frozenFor) throws InterruptedException {
    try (var stock = new Side(Contender.stock(target));
        var carpool = new Side(Contender.carpool(target))) {
      stock.callers.start();
      carpool.callers.start();
      progress.show(LEAD_IN, () -> "Light traffic through both pools", () -> false);
      server.freeze();
      progress.show(
          frozenFor,
          () -> "Server frozen. Callers still hanging: " + stock + ", " + carpool,
          () -> false);
      stock.thawing();
      carpool.thawing();
      server.thaw();
      progress.show(
          RECOVERY_LIMIT, () -> "Server thawed", () -> stock.recovered() && carpool.recovered());
      stock.callers.stop();
      carpool.callers.stop();
      return new Result(frozenFor.toNanos() / 1e6, CALLERS, stock.figures(), carpool.figures());
    }
  }

  /** One pool's callers, and what became of their calls. */
  private static final class Side implements AutoCloseable {
    private final Contender contender;
    private final Callers callers;
    private final Set<Thread> toldOfFailure = new HashSet<>();
    private long longestNanos;
    private long failed;
    private long wrong;
    private int hung;
    private @Nullable Long thawedAt;
    private @Nullable Double recoveryMillis;

    Side(Contender contender) {
      this.contender = contender;
      this.callers =
          new Callers(contender.name(), Collections.<Callers.Call>nCopies(CALLERS, this::call));
    }

    private void call() throws InterruptedException {
      String token = UUID.randomUUID().toString();
      long start = System.nanoTime();
      try (Jedis jedis = contender.pool().getResource()) {
        answered(token.equals(jedis.echo(token)));
      } catch (JedisException e) {
        failed();
      }
      ended(System.nanoTime() - start);
      Thread.sleep(PAUSE.toMillis());
    }

    private synchronized void answered(boolean right) {
      if (!right) {
        wrong++;
      } else if (thawedAt != null && recoveryMillis == null) {
        recoveryMillis = (System.nanoTime() - thawedAt) / 1e6;
      }
    }

    private synchronized void failed() {
      failed++;
      toldOfFailure.add(Thread.currentThread());
    }

    private synchronized void ended(long nanos) {
      longestNanos = Math.max(longestNanos, nanos);
    }

    synchronized void thawing() {
      hung = hanging();
      thawedAt = System.nanoTime();
    }

    synchronized boolean recovered() {
      return recoveryMillis != null;
    }

    synchronized Figures figures() {
      return new Figures(longestNanos / 1e6, hung, failed, recoveryMillis, wrong);
    }

    private synchronized int hanging() {
      return CALLERS - toldOfFailure.size();
    }

    @Override
    public String toString() {
      return contender.name() + " " + hanging();
    }

    @Override
    public void close() {
      callers.close();
      contender.close();
    }
  }
}
