package dev.carpool.comparison.run;

import static dev.carpool.comparison.run.Failure.Kind.LISTENER_STOPPED;
import static dev.carpool.comparison.run.Failure.Kind.MESSAGE_LOST;
import static dev.carpool.comparison.run.Failure.Kind.NEVER_RETURNED;
import static dev.carpool.comparison.run.Failure.Kind.THREW;
import static dev.carpool.comparison.run.Failure.Kind.THREW_AGAIN;
import static dev.carpool.comparison.run.Failure.Kind.WRITE_LOST;
import static dev.carpool.comparison.run.Failure.Kind.WRITE_REPEATED;
import static dev.carpool.comparison.run.Failure.Kind.WRONG_REPLY;
import static dev.carpool.comparison.run.Judge.Ruling.STOCK_FAILED_TOO;
import static dev.carpool.comparison.run.Judge.Ruling.STOCK_HIDES_IT;
import static dev.carpool.comparison.run.Judge.Ruling.TIMED_OUT;
import static dev.carpool.comparison.run.Judge.Ruling.WORSE;
import static dev.carpool.comparison.run.Judge.Ruling.WRONG;
import static dev.carpool.comparison.run.Workload.Effect.READ;
import static dev.carpool.comparison.run.Workload.Effect.SUBSCRIPTION;
import static dev.carpool.comparison.run.Workload.Effect.TRANSACTION;
import static dev.carpool.comparison.run.Workload.Effect.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.comparison.run.Failure.Kind;
import dev.carpool.comparison.run.Judge.Ruling;
import dev.carpool.comparison.run.Workload.Effect;
import dev.carpool.lettuce.CommandNotSentException;
import dev.carpool.lettuce.OutcomeUnknownException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The excuses reach no further than they must. The timeout is 2 s. */
class JudgeTest {
  private final Throwable unknown =
      new IllegalStateException(new OutcomeUnknownException("lost", null));
  private final Throwable notSent = new CommandNotSentException("refused", null);

  private final Timeline timeline = new Timeline();
  private final Judge replaying = new Judge(timeline, Duration.ofSeconds(2), true);
  private final Judge notReplaying = new Judge(timeline, Duration.ofSeconds(2), false);

  @Test
  void stockMustHaveFailedInTheSameWorkloadAtTheSameTime() {
    Failure failure = threw(5000, 5010, unknown);
    List<Failure> then = List.of(threw(4750, 4760, unknown));
    List<Failure> earlier = List.of(threw(4000, 4010, unknown));
    assertThat(notReplaying.rule(failure, READ, then, then)).isEqualTo(STOCK_FAILED_TOO);
    assertThat(notReplaying.rule(failure, READ, earlier, earlier)).isEqualTo(WORSE);
    assertThat(notReplaying.rule(failure, READ, List.of(), then)).isEqualTo(WORSE);
  }

  @Test
  void atACutAnyWorkloadOfStockJedisMayDrawTheDeadConnection() {
    timeline.cuts.add(new Span(5000, 5005));
    Failure failure = threw(5100, 5110, unknown);
    List<Failure> other = List.of(threw(5100, 5110, unknown));
    assertThat(notReplaying.rule(failure, READ, List.of(), other)).isEqualTo(STOCK_FAILED_TOO);
    assertThat(replaying.rule(failure, READ, List.of(), other)).isEqualTo(WORSE);
    assertThat(notReplaying.rule(failure, WRITE, List.of(), List.of())).isEqualTo(WORSE);
  }

  @Test
  void onlyAWriteThatWasOnItsWayAtACutIsOneThatStockReplays() {
    timeline.cuts.add(new Span(5000, 5005));
    assertThat(alone(threw(4900, 5010, unknown), WRITE)).isEqualTo(STOCK_HIDES_IT);
    assertThat(alone(threw(4900, 5010, notSent), TRANSACTION)).isEqualTo(STOCK_HIDES_IT);
    assertThat(alone(threw(4900, 5010, unknown), READ)).isEqualTo(WORSE);
    assertThat(alone(threw(4900, 5010, notSent), WRITE)).isEqualTo(WORSE);
    assertThat(alone(threw(5700, 5710, unknown), WRITE)).isEqualTo(WORSE);
  }

  @Test
  void onlyAWholeTimeoutOfSilenceIsWaitedOut() {
    timeline.silences.add(new Span(5000, 10_000));
    assertThat(alone(threw(6000, 8000, notSent), READ)).isEqualTo(TIMED_OUT);
    assertThat(alone(threw(6000, 7500, notSent), READ)).isEqualTo(WORSE);
    assertThat(alone(threw(9000, 11_000, notSent), READ)).isEqualTo(WORSE);
    assertThat(alone(failure(NEVER_RETURNED, 6000, 20_000), READ)).isEqualTo(WORSE);
    assertThat(alone(failure(MESSAGE_LOST, 6000, 10_000), READ)).isEqualTo(WORSE);
  }

  @Test
  void aPauseOfWritesExcusesNoRead() {
    timeline.writePauses.add(new Span(5000, 10_000));
    assertThat(alone(threw(6000, 8000, unknown), WRITE)).isEqualTo(TIMED_OUT);
    assertThat(alone(threw(6000, 8000, unknown), READ)).isEqualTo(WORSE);
  }

  @Test
  void aSubscriberMayLoseOnlyWhatWasOnItsWayAtACut() {
    timeline.cuts.add(new Span(5000, 5005));
    assertThat(alone(failure(MESSAGE_LOST, 5001, 5002), SUBSCRIPTION)).isEqualTo(STOCK_FAILED_TOO);
    assertThat(alone(failure(MESSAGE_LOST, 5700, 5701), SUBSCRIPTION)).isEqualTo(WORSE);
  }

  @Test
  void aListenerMayStopOnlyWhereStocksDoes() {
    timeline.cuts.add(new Span(5000, 5005));
    Failure stop = new Failure(LISTENER_STOPPED, new Span(5010, 5010), unknown);
    List<Failure> before = List.of(failure(LISTENER_STOPPED, 1000, 1000));
    List<Failure> later = List.of(failure(LISTENER_STOPPED, 9000, 9000));
    List<Failure> lost = List.of(failure(MESSAGE_LOST, 5001, 5002));
    assertThat(replaying.rule(stop, WRITE, before, before)).isEqualTo(STOCK_FAILED_TOO);
    assertThat(replaying.rule(stop, WRITE, later, later)).isEqualTo(WORSE);
    assertThat(replaying.rule(stop, WRITE, lost, lost)).isEqualTo(WORSE);
    List<Failure> deaf = Collections.nCopies(6, failure(MESSAGE_LOST, 6000, 6001));
    assertThat(replaying.rule(stop, WRITE, deaf, deaf)).isEqualTo(STOCK_FAILED_TOO);
  }

  @Test
  void aWorkersRetryMayFailWhileStocksOtherCallsDo() {
    Failure retry = failure(THREW_AGAIN, 7000, 7010);
    List<Failure> other = List.of(threw(7100, 7110, unknown));
    assertThat(replaying.rule(retry, WRITE, List.of(), other)).isEqualTo(STOCK_FAILED_TOO);
    assertThat(alone(retry, WRITE)).isEqualTo(WORSE);
  }

  @Test
  void aSubscriberMayBeToldOfWhatStocksSuffersInSilence() {
    Failure told = threw(0, 5000, unknown);
    List<Failure> later = List.of(failure(MESSAGE_LOST, 6000, 6001));
    List<Failure> before = List.of(failure(MESSAGE_LOST, 2000, 2001));
    assertThat(notReplaying.rule(told, SUBSCRIPTION, later, later)).isEqualTo(WORSE);
    timeline.failovers.add(new Span(4000, 5000));
    assertThat(notReplaying.rule(told, SUBSCRIPTION, later, later)).isEqualTo(STOCK_HIDES_IT);
    assertThat(notReplaying.rule(told, SUBSCRIPTION, before, before)).isEqualTo(WORSE);
  }

  @Test
  void ofTheServersErrorsOnlyUnblockedNeedsNoMatch() {
    assertThat(alone(threw(0, 1, new IllegalStateException("UNBLOCKED force")), WRITE))
        .isEqualTo(STOCK_FAILED_TOO);
    assertThat(alone(threw(0, 1, new IllegalStateException("NOPERM")), WRITE)).isEqualTo(WORSE);
  }

  @Test
  void aCutLosesNothingThatTheServerKeeps() {
    timeline.cuts.add(new Span(5000, 5005));
    assertThat(alone(failure(MESSAGE_LOST, 5001, 5002), READ)).isEqualTo(WORSE);
    assertThat(alone(failure(WRITE_LOST, 5001, 5002), WRITE)).isEqualTo(WORSE);
    timeline.crashes.add(new Span(5000, 5005));
    assertThat(alone(failure(WRITE_LOST, 5001, 5002), WRITE)).isEqualTo(STOCK_FAILED_TOO);
  }

  @Test
  void nothingExcusesAWrongResult() {
    timeline.cuts.add(new Span(5000, 5005));
    for (Kind kind : List.of(WRONG_REPLY, WRITE_REPEATED)) {
      List<Failure> same = List.of(failure(kind, 4900, 5010));
      assertThat(replaying.rule(same.getFirst(), WRITE, same, same)).isEqualTo(WRONG);
    }
  }

  private Ruling alone(Failure failure, Effect effect) {
    return replaying.rule(failure, effect, List.of(), List.of());
  }

  private static Failure threw(long start, long end, Throwable error) {
    return new Failure(THREW, new Span(start, end), error);
  }

  private static Failure failure(Kind kind, long start, long end) {
    return new Failure(kind, new Span(start, end), null);
  }
}
