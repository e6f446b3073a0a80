package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.client.Supervisor;
import io.lettuce.core.RedisCommandTimeoutException;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Closes a socket that owes a reply and has gone silent.
 *
 * <p>Silence alone does not tell a dead socket from a server in a long script, whose caller may
 * have allowed for it. So the socket is closed only when no caller waits on it any more, or when
 * the server answers a new connection. Until then it is merely given no more commands.
 *
 * <p>Time is counted in ticks of the event loop, so that a pause of this JVM, in which replies lay
 * unread, counts for one tick and not against the server.
 */
final class Watchdog extends ChannelInboundHandlerAdapter {
  private static final long TICK_MILLIS = 250;
  private static final long PING_AFTER_MILLIS = 1000;
  private static final long STALLED_AFTER_MILLIS = 1000;
  private static final long DEAD_AFTER_MILLIS = 2000;

  private enum Probe {
    NONE,
    RUNNING,
    SERVER_ANSWERS
  }

  private final SocketGuard socket;
  private final Supervisor supervisor;
  private final OwedReplies owed;

  private @Nullable ChannelHandlerContext context;
  private @Nullable Future<?> nextTick;
  private boolean handshakeDone;
  private long reads;
  private long silentMillis;
  private long idleMillis;
  private Probe probe = Probe.NONE;
  private @Nullable String retirement;
  private @Nullable Throwable cause;

  private volatile boolean stalled;

  Watchdog(SocketGuard socket, Supervisor supervisor, OwedReplies owed) {
    this.socket = socket;
    this.supervisor = supervisor;
    this.owed = owed;
  }

  boolean isStalled() {
    return stalled;
  }

  void handshakeDone() {
    handshakeDone = true;
  }

  /** Starts the ticks, if they are not running. */
  void awaitReply() {
    ChannelHandlerContext active = context;
    if (nextTick == null && active != null) {
      nextTick = active.executor().schedule(() -> tick(active), TICK_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  void stallIfOwed() {
    if (!owed.isEmpty()) {
      stalled = true;
    }
  }

  void closeWhenQuiet(String why) {
    if (owed.isEmpty()) {
      socket.abort(why);
    }
    retirement = why;
  }

  /** Records why the socket is closing, for the commands that fail with it. */
  void blame(Throwable first) {
    if (cause == null) {
      cause = first;
    }
  }

  @Override
  public void channelActive(ChannelHandlerContext active) throws Exception {
    context = active;
    awaitReply();
    super.channelActive(active);
  }

  @Override
  public void channelRead(ChannelHandlerContext active, Object bytes) throws Exception {
    reads++;
    silentMillis = 0;
    idleMillis = 0;
    super.channelRead(active, bytes);
    owed.afterRead();
    if (stalled) {
      stalled = false;
      probe = Probe.NONE;
      socket.resume();
    }
    if (retirement != null) {
      closeWhenQuiet(retirement);
    }
  }

  /** Lettuce would fail the oldest command and read on, handing its reply to the next. */
  @Override
  public void exceptionCaught(ChannelHandlerContext active, Throwable failure) throws Exception {
    if (handshakeDone) {
      blame(failure);
      socket.abort(failure.toString());
    } else {
      super.exceptionCaught(active, failure);
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext closed) throws Exception {
    context = null;
    if (nextTick != null) {
      nextTick.cancel(false);
    }
    supervisor.roster().closed(socket);
    socket.keepRetried(owed.settle(handshakeDone, cause));
    super.channelInactive(closed);
  }

  private void tick(ChannelHandlerContext active) {
    nextTick = null;
    if (!handshakeDone) {
      watchHandshake(active);
    } else if (!owed.isEmpty()) {
      watchSilence();
    } else if (socket.isWatchedWhileIdle()) {
      watchIdle();
    } else {
      return;
    }
    awaitReply();
  }

  private void watchHandshake(ChannelHandlerContext active) {
    long limit = supervisor.connectTimeout().toMillis();
    silentMillis += TICK_MILLIS;
    if (limit > 0 && silentMillis >= limit) {
      active.fireExceptionCaught(
          new RedisCommandTimeoutException("No answer to the handshake in " + limit + " ms"));
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // An unanswered PING shows as silence.
  private void watchIdle() {
    idleMillis += TICK_MILLIS;
    if (idleMillis >= PING_AFTER_MILLIS && socket.toleratesPing()) {
      socket.ping();
    }
  }

  private void watchSilence() {
    // The first tick may have come at once, so what is certain is the count before this one.
    long unexplained = silentMillis - owed.excusedMillis();
    silentMillis += TICK_MILLIS;
    if (silentMillis >= STALLED_AFTER_MILLIS) {
      stalled = true;
    }
    if (unexplained >= STALLED_AFTER_MILLIS) {
      supervisor.suspectTopology();
    }
    if (retirement != null && silentMillis > TICK_MILLIS) {
      socket.abort(retirement);
    } else if (unexplained >= DEAD_AFTER_MILLIS) {
      // Without an outbox to hold them back, new callers would keep the socket awaited for ever.
      if (!(socket.hasOutbox() ? owed.isAnyAwaited() : owed.isOldestAwaited())) {
        socket.abort("no reply for " + unexplained + " ms");
      } else if (probe == Probe.SERVER_ANSWERS) {
        socket.abort("no reply for " + unexplained + " ms, while new connections are answered");
      } else if (probe == Probe.NONE && !owed.mayRunInBackground()) {
        startProbe();
      }
    }
  }

  /** The verdict waits for the next tick, by when a server that thawed has answered here too. */
  private void startProbe() {
    probe = Probe.RUNNING;
    long readsBefore = reads;
    supervisor.probe(
        socket,
        answered ->
            socket.execute(() -> {
              if (reads == readsBefore) {
                probe = answered ? Probe.SERVER_ANSWERS : Probe.NONE;
              }
            }));
  }
}
