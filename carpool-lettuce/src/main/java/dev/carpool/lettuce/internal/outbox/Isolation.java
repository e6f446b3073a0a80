package dev.carpool.lettuce.internal.outbox;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.Sender;
import dev.carpool.redis.flow.SharingRule;
import dev.carpool.redis.flow.WriteSharing;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the commands that cut a connection's sockets, and has them travel alone, so that no write
 * is cut off with them. The {@link SharingRule} is asked only once there is such a suspect, and
 * until then all share, as on stock Lettuce. Runs on the event loop of the present socket.
 */
public final class Isolation {
  private static final long FIRST_WATCH = Nanos.ofMillis(30_000);
  private static final long LONGEST_WATCH = Nanos.ofMillis(3_600_000);

  // A blocking command that has waited this long was accepted, and did not cause the cut.
  private static final long ACCEPTED_AFTER = Nanos.ofMillis(1000);
  private static final int MOST_CUTS_ALONE = 3;

  private @Nullable SharingRule rule;
  private @Nullable WriteSharing server;
  private @Nullable Sender askedOver;
  private long watch;
  private long watchUntil;

  private @Nullable Call<?, ?, ?> alone;
  private long aloneSince;
  private long readBefore;
  private int cutsAlone;

  Isolation() {}

  /** Takes the calls that a socket left unanswered, and fails one that cuts every socket. */
  public void onCut(List<Call<?, ?, ?>> lost) {
    long now = Nanos.now();
    if (lost.stream().anyMatch(call -> call.blockMillis() == 0)) {
      watch = now < watchUntil + watch ? Math.min(10 * watch, LONGEST_WATCH) : FIRST_WATCH;
      watchUntil = now + watch;
    }
    Call<?, ?, ?> suspect = alone;
    if (suspect == null || suspect.hasEnded()) {
      alone = null;
    } else if (suspect.blockMillis() == 0 || now - aloneSince < ACCEPTED_AFTER) {
      rule().onCut(suspect.arguments());
      if (++cutsAlone >= MOST_CUTS_ALONE) {
        alone = null;
        suspect.fail("the server closes the connection each time it is sent", null);
      }
    }
  }

  /** Takes a call whose reply has grown large. It is a suspect only after repeated cuts. */
  public void onLargeReply(Call<?, ?, ?> call, long bytes) {
    if (watch > FIRST_WATCH && Nanos.now() < watchUntil) {
      rule().onAnswered(call.arguments(), bytes);
    }
  }

  /** Starts a batch, and tells whether {@link #travelsAlone} needs to be asked of fresh calls. */
  boolean hasSuspects(Sender socket) {
    Call<?, ?, ?> last = alone;
    if (last != null && last.hasEnded()) {
      alone = null;
      long bytes = socket.bytesRead() - readBefore;
      if (rule != null || bytes > SharingRule.LARGE) {
        rule().onAnswered(last.arguments(), bytes);
      }
    }
    if (rule != null && (Nanos.now() >= watchUntil || cutsForNoCommand(socket))) {
      rule = null;
    }
    return rule != null;
  }

  /** Redis without an output limit closes no socket for a command, so its cuts were chance. */
  private boolean cutsForNoCommand(Sender socket) {
    if (server == null || !socket.equals(askedOver)) {
      server = new WriteSharing(socket.server(), Nanos::now);
      askedOver = socket;
    }
    server.onWaitingWrite(Nanos.now());
    return server.company() == WriteSharing.Company.ANY;
  }

  /** One loss may be chance. After two, the call is a suspect. */
  boolean travelsAlone(Call<?, ?, ?> call) {
    return call.transaction() == null
        && !call.hasEnded()
        && (call.losses() > 1
            || (rule != null
                && call.trait().isShareable()
                && rule.place(call.arguments(), 0) == SharingRule.Placement.ALONE));
  }

  void onSentAlone(Call<?, ?, ?> call, Sender socket) {
    if (!call.equals(alone)) {
      cutsAlone = 0;
    }
    alone = call;
    aloneSince = Nanos.now();
    readBefore = socket.bytesRead();
  }

  private SharingRule rule() {
    if (rule == null) {
      rule = new SharingRule();
    }
    return rule;
  }
}
