package dev.carpool.redis.health;

import static dev.carpool.redis.health.ServingCheck.word;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether one silent socket is dead. Silence alone never says so: the server may be busy,
 * paused or frozen, and still has the socket's subscriptions, WATCH and tracking. The evidence is
 * that another connection is served while nothing explains this one's silence, and it must be found
 * twice, with time between for a reply that is on its way.
 *
 * <p>A blocked command explains any silence. Then an empty line, which the server reads and never
 * answers, is sent behind it, and CLIENT LIST shows whether that arrives.
 *
 * <p>One thread at a time calls {@link #check}, about every {@link #PERIOD}. A longer gap counts
 * for no more than two periods, since replies lie unread while this JVM is paused.
 */
public final class SilenceMonitor {
  /** The nanoseconds between checks. */
  public static final long PERIOD = Nanos.ofMillis(250);

  /** What {@link Socket#sendEmptyLine} writes. */
  public static final String EMPTY_LINE = "\r\n";

  /** The command whose reply is {@link Socket#clientInfo}. */
  public static final List<String> CLIENT_INFO = List.of("CLIENT", "INFO");

  private static final long SECOND = Nanos.ofMillis(1000);

  // After an outage TCP may take as long again to resend, but healing must not take over 5 s.
  private static final long LONGEST_GRACE = 3 * SECOND;

  // A shorter block is simply waited out.
  private static final long LONG_BLOCK = 2 * SECOND;

  // How long a busy thread of the server explains a silence for which nobody waits.
  private static final long LONGEST_BUSY_THREAD = 30 * SECOND;
  // A command that has left this process may still be in the network's buffers, on a slow link.
  private static final long MOST_BUFFERED_BYTES = 8 << 20;
  private static final long SLOWEST_BYTES_PER_MILLI = 64;

  /**
   * One socket, as its driver knows it. The methods run on the checking thread, and never block.
   */
  public interface Socket {
    /**
     * Returns a number that changes whenever bytes arrive, a new wait for a reply begins, or more
     * of the oldest unanswered command leaves; and on every call while reading is suspended.
     */
    long progress();

    /** Returns the oldest command without a reply, or null. It is asked only during a silence. */
    @Nullable Unanswered oldestUnanswered();

    /**
     * Sends a PING that no caller sees, if the socket is to be watched while it owes no reply and a
     * PING would change nothing. It is then {@link Unanswered#HEARTBEAT}.
     */
    void sendHeartbeat();

    /** Returns the reply to {@link #CLIENT_INFO} on this socket, or null if there is none. */
    @Nullable String clientInfo();

    /** Tells whether a caller, whose timeout will end the wait, still wants one of its replies. */
    default boolean isAwaited() {
      return false;
    }

    /** Writes {@link #EMPTY_LINE} between two commands. No reply is owed for it. */
    void sendEmptyLine();
  }

  /** What a check finds. */
  public enum Verdict {
    /** The socket answers, or has a reason not to. */
    FINE,
    /** A reply is overdue, and nothing yet says whether the socket or the server is at fault. */
    SILENT,
    /** The socket should be closed. */
    DEAD
  }

  private final ServerProbe probe;
  private final Socket socket;

  private long lastCheck;
  private long progress;
  private boolean everListed;

  // Of the present silence. Its times count from its start, and only while this JVM runs.
  private long silence;
  private ServerProbe.@Nullable Question<?> question;
  private long askedAt;
  private long askAt;
  private boolean suspect;
  private @Nullable ClientRecord lastListed;

  /** Starts to count the socket's silence. */
  public SilenceMonitor(ServerProbe probe, Socket socket) {
    this.probe = probe;
    this.socket = socket;
    this.lastCheck = probe.now();
    this.progress = Long.MIN_VALUE;
  }

  /**
   * Tells whether a socket should ask for its {@link #CLIENT_INFO} ahead of this command, if it has
   * not yet and is outside MULTI. A proxy that would close the connection for that has no such
   * commands either.
   */
  public static boolean needsClientInfo(long blockMillis, boolean mayRunInBackground) {
    return blockMillis > 0 || mayRunInBackground;
  }

  /** Looks at the socket, and takes the next step in finding out why it is silent. */
  public Verdict check() {
    long now = probe.now();
    silence += Math.min(now - lastCheck, 2 * PERIOD);
    lastCheck = now;
    long seen = socket.progress();
    if (seen != progress) {
      progress = seen;
      reset();
    }
    if (question != null || probe.keepsAConnection()) {
      probe.advance();
    }
    if (silence == 0) {
      return Verdict.FINE;
    }
    Unanswered command = socket.oldestUnanswered();
    if (command != null) {
      return examine(command);
    }
    if (silence >= SECOND) {
      reset();
      socket.sendHeartbeat();
      // The wait for the heartbeat's reply begins now, and not at the next check.
      progress = socket.progress();
    }
    return Verdict.FINE;
  }

  /** Forgets the present silence. It is to be called, too, when the checks stop. */
  public void reset() {
    if (question != null) {
      probe.withdraw(question);
      question = null;
    }
    silence = 0;
    askAt = 0;
    suspect = false;
    lastListed = null;
  }

  private Verdict examine(Unanswered command) {
    long block = command.isEndless() ? Nanos.NEVER : Nanos.ofMillis(command.blockMillis());
    long unit = command.nothingToLose() ? PERIOD : SECOND;
    long arrived =
        unit
            + Nanos.ofMillis(
                Math.min(command.bytes(), MOST_BUFFERED_BYTES) / SLOWEST_BYTES_PER_MILLI);
    boolean overdue = silence >= Nanos.plus(arrived, block);
    if (question == null && silence >= Math.max(arrived, askAt)) {
      ClientRecord self =
          block > 0 && probe.listsClients() ? ClientRecord.parse(socket.clientInfo()) : null;
      // Behind a load balancer the listing may be another server's, and then tells nothing.
      if (self != null && (overdue ? everListed || askAt == 0 : block > LONG_BLOCK)) {
        askForListing(self);
      } else if (overdue && !mayWaitForABusyThread(command)) {
        askWhetherServing(command);
      }
    }
    Object answer = question == null ? null : question.answer();
    if (answer != null) {
      question = null;
      boolean evidence = answer instanceof Reply listing ? showsLoss(listing) : (Boolean) answer;
      if (evidence && suspect) {
        return Verdict.DEAD;
      }
      suspect = evidence;
      // An answer within a second shows no outage: the probe may have had to connect.
      long outage = command.nothingToLose() ? 0 : 2 * (silence - askedAt) - SECOND;
      long grace = Math.clamp(outage, unit, LONGEST_GRACE);
      // A server that has only just resumed has only just begun the block.
      long blockAgain = suspect && answer instanceof Boolean ? block : 0;
      askAt = Nanos.plus(silence + grace, blockAgain);
    }
    return overdue ? Verdict.SILENT : Verdict.FINE;
  }

  private boolean mayWaitForABusyThread(Unanswered command) {
    return probe.threading().isThreaded()
        && !command.nothingToLose()
        && (silence < LONGEST_BUSY_THREAD || socket.isAwaited());
  }

  private void askWhetherServing(Unanswered command) {
    askedAt = silence;
    question =
        probe.ask(
            server ->
                ServingCheck.run(server, command)
                    .thenCompose(serving ->
                        serving && !command.nothingToLose()
                            ? probe.threading().learn(server).thenApply(_ -> true)
                            : completedFuture(serving)),
            false);
  }

  private void askForListing(ClientRecord self) {
    List<byte[]> list = List.of(word("CLIENT"), word("LIST"), word("ID"), word(self.id()));
    askedAt = silence;
    question = probe.ask(server -> server.ask(list), true);
  }

  private boolean showsLoss(Reply listing) {
    if (listing.error() != null) {
      if (ErrorReply.of(listing.error()) != ErrorReply.BUSY) {
        probe.onClientListRefused();
      }
      return false;
    }
    ClientRecord self = ClientRecord.parse(socket.clientInfo());
    ClientRecord listed = ClientRecord.parse(listing.text());
    if (self == null || listed == null || !listed.isSameClient(self)) {
      return everListed;
    }
    ClientRecord before = lastListed;
    lastListed = listed;
    everListed = true;
    if (!listed.blocked()) {
      return true;
    }
    socket.sendEmptyLine();
    return before != null && before.received().equals(listed.received());
  }
}
