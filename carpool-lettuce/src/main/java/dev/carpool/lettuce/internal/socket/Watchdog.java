package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.client.Connects;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.control.Probes;
import dev.carpool.redis.health.SilenceMonitor;
import dev.carpool.redis.health.Unanswered;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Shows a socket to its {@link SilenceMonitor}, and closes it if that finds it dead. A socket that
 * is merely silent is given no more commands, which so stay unsent. Runs on the event loop.
 */
final class Watchdog extends ChannelInboundHandlerAdapter implements SilenceMonitor.Socket {
  private static final int STALLED_AFTER_TICKS = 4;

  // Only a check closes a control connection that the probe has kept for a blocked consumer.
  private static final int TICKS_AFTER_SILENCE = 48;

  private final SocketGuard socket;
  private final Supervisor supervisor;
  private final OwedReplies owed;

  private @Nullable ChannelHandlerContext context;
  private Probes.@Nullable Share probe;
  private @Nullable SilenceMonitor monitor;
  private @Nullable Future<?> nextTick;
  private boolean handshakeDone;
  private long progress;
  private long progressAtTick = -1;
  private int silentTicks;
  private int ticksLeft;
  private @Nullable Unanswered oldest;
  private @Nullable String clientInfo;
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

  /** Tells whether the socket's commands are yet to be settled. */
  boolean isOpen() {
    return context != null;
  }

  /** Returns for how many nanoseconds the socket has owed a reply without progress. */
  long silence() {
    return silentTicks * SilenceMonitor.PERIOD;
  }

  void handshakeDone() {
    handshakeDone = true;
  }

  boolean isHandshakeDone() {
    return handshakeDone;
  }

  void identified(String info) {
    clientInfo = info;
  }

  /** Takes a command that is about to be written. */
  void awaitReply() {
    if (owed.isEmpty()) {
      moved();
    }
    scheduleTick();
  }

  void moved() {
    progress++;
    oldest = null;
  }

  private void scheduleTick() {
    if (nextTick == null && context != null) {
      nextTick =
          context.executor().schedule(this::tick, SilenceMonitor.PERIOD, TimeUnit.NANOSECONDS);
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
    probe = supervisor.probes().share(String.valueOf(socket.peer()), socket.server());
    monitor = new SilenceMonitor(probe.probe(), this);
    scheduleTick();
    super.channelActive(active);
  }

  @Override
  public void channelRead(ChannelHandlerContext active, Object message) throws Exception {
    int bytes = message instanceof ByteBuf buffer ? buffer.readableBytes() : 0;
    moved();
    super.channelRead(active, message);
    socket.afterRead(bytes);
    if (stalled) {
      stalled = false;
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
    if (monitor != null && probe != null) {
      monitor.reset();
      probe.close();
    }
    supervisor.roster().closed(socket);
    socket.settleLost(handshakeDone, cause);
    super.channelInactive(closed);
  }

  private void tick() {
    nextTick = null;
    if (monitor == null || context == null) {
      return;
    }
    if (!context.channel().config().isAutoRead() || socket.isInMaintenance()) {
      socket.checkDemand();
      moved();
    }
    // The first tick may have come at once, so it counts for nothing.
    silentTicks = progress == progressAtTick && !owed.isEmpty() ? silentTicks + 1 : 0;
    progressAtTick = progress;
    ticksLeft = silentTicks > 0 ? TICKS_AFTER_SILENCE : Math.max(0, ticksLeft - 1);
    if (!owed.isEmpty() || socket.isWatchedWhileIdle() || ticksLeft > 0) {
      scheduleTick();
      judge(monitor.check());
    } else {
      monitor.reset();
    }
  }

  private void judge(SilenceMonitor.Verdict verdict) {
    if (verdict == SilenceMonitor.Verdict.DEAD) {
      if (!handshakeDone && context != null) {
        Connects.worthRepeating(context.channel());
      }
      socket.abort("it is silent, while the server answers other connections");
    } else if (retirement != null && silentTicks > 0) {
      socket.abort(retirement);
    } else if (handshakeDone && silentTicks >= STALLED_AFTER_TICKS) {
      stalled = true;
    }
    if (verdict != SilenceMonitor.Verdict.FINE && silentTicks >= STALLED_AFTER_TICKS) {
      supervisor.suspectTopology();
    }
  }

  @Override
  public long progress() {
    return progress;
  }

  /** While anyone waits behind the oldest command, its own timeout is no reason to doubt it. */
  @Override
  public @Nullable Unanswered oldestUnanswered() {
    if (!handshakeDone) {
      return owed.isEmpty() ? null : Unanswered.VALIDATION;
    }
    if (oldest == null) {
      oldest = owed.describeOldest();
    }
    return oldest == null || owed.isAnyAwaited() ? oldest : oldest.timedOut();
  }

  @Override
  public boolean isAwaited() {
    return owed.isAnyAwaited();
  }

  @Override
  public void sendHeartbeat() {
    if (handshakeDone) {
      socket.heartbeat();
    }
  }

  @Override
  public @Nullable String clientInfo() {
    return clientInfo;
  }

  @Override
  public void sendEmptyLine() {
    socket.writeText(SilenceMonitor.EMPTY_LINE);
  }
}
