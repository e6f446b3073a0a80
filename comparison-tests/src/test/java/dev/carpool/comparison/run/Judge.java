package dev.carpool.comparison.run;

import dev.carpool.comparison.run.Failure.Kind;
import dev.carpool.comparison.run.Workload.Effect;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Decides whether a failure on Carpool is one that stock would not have had. Both sides start the
 * same calls at the same moments, so failures are matched by their times and not by their counts.
 *
 * @param timeout the application's own, on both sides
 * @param stockReplaysWrites whether stock sends a write again after losing its connection
 */
record Judge(Timeline timeline, Duration timeout, boolean stockReplaysWrites) {
  /** Two sides meet the edge of a fault up to two calls apart. */
  private static final Duration SAME_TIME = Duration.ofMillis(600);

  /** Twice what either side needs to notice a cut and to subscribe again, on a busy machine. */
  private static final Duration NOTICE = Duration.ofMillis(600);

  /** The timeline learns of a silence a little after it begins. */
  private static final Duration CLOCK_ERROR = Duration.ofMillis(100);

  /** A stream listener that goes on loses only the entries that were on their way. */
  private static final int MOST_LOST_BY_CUTS = 5;

  enum Ruling {
    /** A wrong reply or a write applied twice, which nothing excuses. */
    WRONG,
    WORSE,
    STOCK_FAILED_TOO,
    /** The first exception: stock's success hides a wrong result, such as a replayed write. */
    STOCK_HIDES_IT,
    /** The second exception: the call waited out its own timeout on a silent server. */
    TIMED_OUT
  }

  /**
   * Rules on a failure of Carpool's.
   *
   * @param ofWorkload stock's failures in the same workload
   * @param ofApplication stock's failures in all workloads of the same application
   */
  Ruling rule(
      Failure failure, Effect effect, List<Failure> ofWorkload, List<Failure> ofApplication) {
    if (isWrong(failure)) {
      return Ruling.WRONG;
    }
    if (ofWorkload.stream().anyMatch(stock -> matches(stock, failure))
        || (meetsCut(failure) && isChanceOfCut(failure, effect, ofApplication))
        || stocksListenerHungThen(failure, ofWorkload)
        || failure.isUnblocked()
        || isRetryThatStockNeverMade(failure, ofApplication)) {
      return Ruling.STOCK_FAILED_TOO;
    }
    if ((meetsCut(failure) && stockWouldReplay(failure, effect))
        || stocksSubscriberWentDeaf(failure, effect, ofWorkload)) {
      return Ruling.STOCK_HIDES_IT;
    }
    return waitedOutSilence(failure, effect) ? Ruling.TIMED_OUT : Ruling.WORSE;
  }

  private static boolean isWrong(Failure failure) {
    return failure.kind() == Kind.WRONG_REPLY || failure.kind() == Kind.WRITE_REPEATED;
  }

  private static boolean matches(Failure stock, Failure failure) {
    return stock.kind() == Kind.LISTENER_STOPPED
        ? stock.span().start() <= failure.span().start() + SAME_TIME.toMillis()
        : failure.kind() != Kind.LISTENER_STOPPED && coincide(stock, failure);
  }

  /** A listener that waits for a node which is gone has stopped too, though with no error. */
  private static boolean stocksListenerHungThen(Failure failure, List<Failure> ofWorkload) {
    return failure.kind() == Kind.LISTENER_STOPPED
        && ofWorkload.stream()
                .filter(stock -> stock.kind() == Kind.MESSAGE_LOST)
                .filter(stock -> stock.span().end() >= failure.span().start())
                .count()
            > MOST_LOST_BY_CUTS;
  }

  /** Stock's worker is still in the call that it replays, while its other calls fail. */
  private static boolean isRetryThatStockNeverMade(Failure failure, List<Failure> ofApplication) {
    return failure.kind() == Kind.THREW_AGAIN
        && ofApplication.stream().anyMatch(stock -> coincide(stock, failure));
  }

  /** Carpool moves a subscriber to the new primary. Stock's stays, and hears nothing more. */
  private boolean stocksSubscriberWentDeaf(
      Failure failure, Effect effect, List<Failure> ofWorkload) {
    boolean ofSubscriber =
        failure.threw()
            ? effect == Effect.SUBSCRIPTION
            : failure.kind() == Kind.MESSAGE_LOST && effect != Effect.READ;
    return ofSubscriber
        && timeline.failovers.stream()
            .anyMatch(move -> move.extendedBy(NOTICE).meets(failure.span()))
        && ofWorkload.stream()
            .anyMatch(stock ->
                stock.kind() == Kind.MESSAGE_LOST && stock.span().end() >= failure.span().end());
  }

  private static boolean threwThen(List<Failure> ofStock, Failure failure) {
    return ofStock.stream().anyMatch(stock -> stock.threw() && coincide(stock, failure));
  }

  private static boolean coincide(Failure one, Failure other) {
    return Math.abs(one.span().start() - other.span().start()) <= SAME_TIME.toMillis()
        || (one.threw()
            && other.threw()
            && Math.abs(one.span().end() - other.span().end()) <= SAME_TIME.toMillis());
  }

  private boolean meetsCut(Failure failure) {
    return timeline.cuts.stream().anyMatch(cut -> cut.extendedBy(NOTICE).meets(failure.span()));
  }

  /**
   * At the instant of a cut any client loses a message that it cannot read again, and in a crash a
   * write that no replica has yet. On stock Jedis, chance decides who borrows a dead connection,
   * and on which node of a cluster a subscriber sits.
   */
  private boolean isChanceOfCut(Failure failure, Effect effect, List<Failure> ofApplication) {
    return switch (failure.kind()) {
      case MESSAGE_LOST -> effect != Effect.READ;
      case WRITE_LOST -> timeline.crashes.stream().anyMatch(failure.span()::meets);
      case THREW, LISTENER_STOPPED ->
          effect == Effect.SUBSCRIPTION
              || (!stockReplaysWrites && threwThen(ofApplication, failure));
      default -> false;
    };
  }

  private boolean stockWouldReplay(Failure failure, Effect effect) {
    return stockReplaysWrites
        && failure.threw()
        && switch (effect) {
          case READ, SUBSCRIPTION -> false;
          case WRITE -> failure.isOutcomeUnknown();
          case TRANSACTION -> failure.isOutcomeUnknown() || failure.isNotSent();
        };
  }

  private boolean waitedOutSilence(Failure failure, Effect effect) {
    Stream<Span> silences =
        effect == Effect.READ || effect == Effect.SUBSCRIPTION
            ? timeline.silences.stream()
            : Stream.concat(timeline.silences.stream(), timeline.writePauses.stream());
    long least = timeout.minus(CLOCK_ERROR).toMillis();
    return failure.threw()
        && silences.anyMatch(silence -> silence.overlap(failure.span()) >= least);
  }
}
