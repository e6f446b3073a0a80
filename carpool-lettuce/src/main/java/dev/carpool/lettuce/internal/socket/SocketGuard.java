package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.Sender;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.outbox.Outbox;
import dev.carpool.lettuce.internal.topology.LateReplies;
import dev.carpool.lettuce.internal.topology.SentinelRoute;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.flow.SharingRule;
import dev.carpool.redis.health.Unanswered;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.topology.WritePause;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.CommandEncoder;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.protocol.RedisHandshakeHandler;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One socket, as the outbox and the pool see it; it passes the socket's events on to the classes of
 * this package. It sits where it sees each command before Lettuce does, and the {@link Watchdog}
 * where it sees each reply first. Both run on the socket's event loop.
 */
public final class SocketGuard extends ChannelDuplexHandler implements Sender {
  private static final Logger LOG = LoggerFactory.getLogger(SocketGuard.class);

  private final Channel channel;
  private final Supervisor supervisor;
  private final @Nullable Outbox outbox;
  private final OwedReplies owed;
  private final Watchdog watchdog;
  private final Cadence cadence;
  private final Coalescer coalescer;
  private final Backpressure backpressure;
  private final Admission admission;
  private final RestartHold restartHold;
  private final FailoverExit failoverExit;
  private final SocketState state = new SocketState();
  private final LateReplies lateReplies = new LateReplies(this::execute, this::resume);

  private volatile @Nullable SocketAddress peer;
  private volatile boolean retiring;

  // The event loop's.
  private final List<RedisCommand<?, ?, ?>> unwritten = new ArrayList<>();
  private boolean awaitingReplies;
  private long bytesRead;

  private SocketGuard(Channel channel, Supervisor supervisor, CommandHandler handler) {
    this.channel = channel;
    this.supervisor = supervisor;
    this.outbox = supervisor.roster().outboxOf(handler.getEndpoint());
    this.owed = new OwedReplies(handler.getStack(), supervisor.catalog());
    this.watchdog = new Watchdog(this, supervisor, owed);
    this.cadence = new Cadence(owed);
    this.coalescer = new Coalescer(channel.pipeline().context(CommandEncoder.class), this);
    this.backpressure = new Backpressure(channel, owed);
    this.admission = new Admission(this, watchdog, state, supervisor.catalog(), outbox);
    this.restartHold = new RestartHold(this, channel, supervisor.cluster() != null);
    this.failoverExit = new FailoverExit(this, channel, watchdog, owed);
  }

  public static void install(Channel channel, Supervisor supervisor) {
    ChannelPipeline pipeline = channel.pipeline();
    SocketGuard guard = new SocketGuard(channel, supervisor, pipeline.get(CommandHandler.class));
    String handshake = pipeline.context(RedisHandshakeHandler.class).name();
    pipeline.addBefore(handshake, null, guard.watchdog).addBefore(handshake, null, guard.cadence);
    pipeline.addAfter(pipeline.context(CommandEncoder.class).name(), null, guard.coalescer);
    pipeline.addLast(guard);
    pipeline
        .get(RedisHandshakeHandler.class)
        .channelInitialized()
        .exceptionally(failure -> {
          guard.connectFailed(failure);
          return null;
        });
  }

  @Override
  public void connect(
      ChannelHandlerContext context,
      SocketAddress remote,
      SocketAddress local,
      ChannelPromise promise)
      throws Exception {
    peer = remote;
    supervisor.roster().connecting(this);
    channel.closeFuture().addListener(_ -> supervisor.roster().closed(this));
    promise.addListener(attempt -> {
      if (!attempt.isSuccess()) {
        connectFailed(attempt.cause());
      }
    });
    super.connect(context, remote, local, promise);
  }

  private void connectFailed(Throwable cause) {
    if (outbox != null) {
      outbox.connectFailed(cause);
    }
  }

  /** Comes only once the handshake is done. */
  @Override
  public void channelActive(ChannelHandlerContext context) throws Exception {
    watchdog.handshakeDone();
    if (retiring) {
      execute(failoverExit::close);
    }
    supervisor.roster().opened(this);
    if (outbox != null) {
      long outage = outbox.outage();
      if (outage > 0) {
        restartHold.begin(outage);
      }
      outbox.connected(this);
    }
    super.channelActive(context);
  }

  /** Fails the commands that the lost socket owed, or leaves them for the next. */
  void settleLost(boolean wasActive, @Nullable Throwable cause) {
    LostCommands lost = new LostCommands(supervisor, owed);
    if (outbox != null && wasActive && !restartHold.isHolding() && !retiring) {
      outbox.isolation().onCut(lost.calls());
    }
    List<RedisCommand<?, ?, ?>> left =
        failoverExit.isHalfClosed() && cause == null
            ? lost.settleUnrun()
            : lost.settle(wasActive, cause);
    if (outbox == null) {
      owed.leave(left);
    } else {
      outbox.earlierWrites().onLost(watchdog.silence());
      left.addAll(unwritten);
      unwritten.clear();
      outbox.disconnected(this, left);
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) throws Exception {
    if (channel.isWritable()) {
      resume();
    }
    super.channelWritabilityChanged(context);
  }

  void afterRead(int bytes) {
    bytesRead += bytes;
    long ofOldest = owed.afterRead(bytes);
    backpressure.update(bytes);
    if (ofOldest > SharingRule.LARGE && ofOldest - bytes <= SharingRule.LARGE) {
      Call<?, ?, ?> oldest = owed.oldestCall();
      if (outbox != null && oldest != null) {
        outbox.isolation().onLargeReply(oldest, ofOldest);
      }
    }
    if (awaitingReplies && owed.isEmpty()) {
      awaitingReplies = false;
      resume();
    }
  }

  /** Takes the news that more of a large call has left. */
  void pieceLeft(Call<?, ?, ?> call) {
    if (call.equals(owed.oldestCall())) {
      watchdog.moved();
    }
  }

  void checkDemand() {
    backpressure.update(0);
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise)
      throws Exception {
    if (!(message instanceof RedisCommand<?, ?, ?> command)) {
      // The end of the handshake, with its SELECT, comes as a list.
      for (Object one : message instanceof List<?> list ? list : List.of()) {
        if (one instanceof RedisCommand<?, ?, ?> setUp) {
          admission.note(context, setUp, null);
        }
      }
      super.write(context, message, promise);
      return;
    }
    Call<?, ?, ?> call = Call.within(command);
    admission.closeIfInAbandonedMulti(call);
    if (!channel.isActive()) {
      // It is not claimed, so the next socket may take it, behind what this one leaves.
      if (outbox != null && call != null && watchdog.isOpen()) {
        unwritten.add(command);
        promise.trySuccess();
      } else {
        promise.tryFailure(new ClosedChannelException());
      }
    } else if (call != null && !admission.claim(call)) {
      command.cancel();
      promise.trySuccess();
    } else {
      watchdog.awaitReply();
      try {
        admission.note(context, command, call);
        super.write(context, message, promise);
      } finally {
        if (call != null) {
          call.endWrite();
        }
      }
      if (backpressure.isSuspended()) {
        checkDemand();
      }
    }
  }

  @Override
  public void onErrorReply(ErrorReply error) {
    if (error == ErrorReply.READONLY) {
      supervisor.roster().onDemoted(this);
    } else if (error == ErrorReply.NOT_AUTHENTICATED && state.hasLoggedIn()) {
      supervisor.roster().onLoggedOut(this);
    }
  }

  /** Tells whether the watchdog keeps this socket under watch while it is idle. */
  boolean isWatchedWhileIdle() {
    // The pool validates its own connections before it lends them.
    return !admission.isPooled();
  }

  boolean isInMaintenance() {
    return outbox != null && outbox.maintenance().explainsSilence();
  }

  void heartbeat() {
    if (isWatchedWhileIdle() && state.toleratesOwnCommand()) {
      send(InternalCommand.ping(Unanswered.HEARTBEAT));
    }
  }

  /** Sends a pool's PING. The future is true on any reply, and false once the socket is closed. */
  public CompletableFuture<Boolean> ping() {
    return send(InternalCommand.ping(Unanswered.VALIDATION)).answered();
  }

  InternalCommand send(InternalCommand command) {
    channel
        .writeAndFlush(command)
        .addListener(written -> {
          if (!written.isSuccess()) {
            command.cancel();
          }
        });
    return command;
  }

  void writeText(String text) {
    // A write would fail, and with it the proof that the blocked command took nothing.
    if (!failoverExit.isHalfClosed()) {
      coalescer.writeText(text);
    }
  }

  @Override
  public ControlConnection.Connector server() {
    return () -> supervisor.connector(channel, peer).connect();
  }

  @Override
  public boolean hasRoom() {
    return !restartHold.isHolding() && !awaitingReplies && channel.isWritable();
  }

  @Override
  public boolean owesReplies() {
    return !owed.isEmpty();
  }

  @Override
  public long bytesRead() {
    return bytesRead;
  }

  @Override
  public void holdUntilAnswered() {
    awaitingReplies = owesReplies();
  }

  /** Takes no more commands for now: those given up on keep their memory, but not their room. */
  @Override
  public void holdUntilReply() {
    if (isFit()) {
      execute(watchdog::stallIfOwed);
    }
  }

  /** Takes no more commands, and closes once the replies are in or have had their moment. */
  public void retire(String why) {
    if (!retiring) {
      retiring = true;
      execute(() -> watchdog.closeWhenQuiet(why));
    }
  }

  /** Returns the settings that it was opened with. */
  public RedisURI settings() {
    return supervisor.settingsOf(channel);
  }

  @Override
  public @Nullable WritePause pause() {
    SentinelRoute sentinels = supervisor.sentinels();
    return sentinels == null ? null : sentinels.pauseAt(peer);
  }

  @Override
  public void resumeAfter(WritePause pause) {
    lateReplies.await(pause);
  }

  @Override
  public boolean withholds(Call<?, ?, ?> answered) {
    return supervisor.sentinels() != null && lateReplies.withholds(answered, pause());
  }

  /** Retires the socket, because Sentinel has replaced its server. No later write counts. */
  public void leaveFormerPrimary() {
    if (lateReplies.markReplaced()) {
      retiring = true;
      execute(failoverExit::close);
    }
  }

  /** Closes at once, beneath TLS, whose farewell would wait on a silent peer. */
  @SuppressWarnings("FutureReturnValueIgnored") // The close comes back as channelInactive.
  @Override
  public void abort(String why) {
    if (channel.isOpen()) {
      LOG.warn("{}: closing the socket to {}: {}", supervisor.name(), peer, why);
      watchdog.blame(new RedisConnectionException("Carpool closed the socket: " + why));
      channel.pipeline().firstContext().close();
    }
  }

  @Override
  public boolean isFit() {
    return !retiring && !watchdog.isStalled() && channel.isActive();
  }

  @Override
  public boolean isLasting() {
    return !retiring && channel.isActive();
  }

  @Override
  public boolean isOpen() {
    return channel.isActive();
  }

  @Override
  public boolean defer(Runnable sending) {
    return inEventLoop() && cadence.defer(sending);
  }

  /** Sends what waited while the socket was not fit. */
  public void resume() {
    if (outbox != null) {
      outbox.wake();
    }
  }

  @Override
  public @Nullable SocketAddress peer() {
    return peer;
  }

  @Override
  public void execute(Runnable task) {
    channel.eventLoop().execute(task);
  }

  @Override
  public boolean inEventLoop() {
    return channel.eventLoop().inEventLoop();
  }

  @Override
  public String describe() {
    if (!channel.isActive()) {
      return "disconnected from " + peer;
    }
    return peer + (watchdog.isStalled() ? " is silent" : " is connected");
  }
}
