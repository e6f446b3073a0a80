package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.CallObserver;
import dev.carpool.lettuce.internal.call.Transaction;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.outbox.Outbox;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.ErrorReply;
import io.lettuce.core.RedisConnectionException;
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
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what may go out on one socket. It sits where it sees each command before Lettuce does;
 * the {@link Watchdog} sits where it sees each reply first. Both run on the socket's event loop.
 */
public final class SocketGuard extends ChannelDuplexHandler {
  private static final Logger LOG = LoggerFactory.getLogger(SocketGuard.class);

  private final Channel channel;
  private final Supervisor supervisor;
  private final @Nullable Outbox outbox;
  private final Watchdog watchdog;
  private final Cadence cadence;

  private volatile @Nullable SocketAddress peer;
  private volatile boolean retiring;
  private volatile List<Call<?, ?, ?>> retried = List.of();

  // What the commands written so far have done to the socket.
  private @Nullable Transaction openMulti;
  private boolean asking;
  private boolean streaming;
  private boolean pooled;

  private SocketGuard(Channel channel, Supervisor supervisor, CommandHandler handler) {
    this.channel = channel;
    this.supervisor = supervisor;
    this.outbox = supervisor.roster().outboxOf(handler.getEndpoint());
    OwedReplies owed = new OwedReplies(handler.getStack());
    this.watchdog = new Watchdog(this, supervisor, owed);
    this.cadence = new Cadence(owed);
  }

  public static void install(Channel channel, Supervisor supervisor) {
    ChannelPipeline pipeline = channel.pipeline();
    SocketGuard guard = new SocketGuard(channel, supervisor, pipeline.get(CommandHandler.class));
    String handshake = pipeline.context(RedisHandshakeHandler.class).name();
    pipeline.addBefore(handshake, null, guard.watchdog).addBefore(handshake, null, guard.cadence);
    ChannelHandlerContext encoder = pipeline.context(CommandEncoder.class);
    pipeline.addAfter(encoder.name(), null, new Coalescer(encoder, guard));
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
    supervisor.roster().opened(this);
    if (outbox != null) {
      outbox.connected(this);
    }
    super.channelActive(context);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) throws Exception {
    if (outbox != null) {
      outbox.disconnected(this);
    }
    super.channelInactive(context);
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise)
      throws Exception {
    if (message instanceof RedisCommand<?, ?, ?> command) {
      Call<?, ?, ?> call = Call.within(command);
      if (openMulti != null
          && openMulti.isBroken()
          && (call == null || call.transaction() != openMulti)) {
        // The server would answer QUEUED to a command that is no part of the transaction.
        abort("its transaction was abandoned");
      }
      if (!channel.isActive()) {
        // Not claimed, so Lettuce may take it to the next socket.
        promise.tryFailure(new ClosedChannelException());
        return;
      }
      if (call != null && !admit(call)) {
        command.cancel();
        promise.trySuccess();
        return;
      }
      watchdog.awaitReply();
    }
    super.write(context, message, promise);
  }

  /** Claims the call for this socket. If not, it has ended. */
  private boolean admit(Call<?, ?, ?> call) {
    CommandTrait trait = call.trait();
    Transaction transaction = call.transaction();
    if (transaction != null && !transaction.admits(this)) {
      if (openMulti == transaction) {
        abort("its transaction was abandoned");
      }
      if (trait == CommandTrait.DISCARD) {
        call.completeWithOk();
      } else {
        call.fail("its transaction lost its connection or a command; DISCARD ends it", null);
      }
    } else if (trait == CommandTrait.WAIT && outbox != null && !outbox.lastWroteOn(this)) {
      call.fail("the socket that carried the last write is gone, and only it could tell", null);
    }
    if (!call.claim(this)) {
      if (transaction != null) {
        // The thread that ended the call may not have got this far.
        transaction.abandon();
      }
      return false;
    }
    CallObserver observer = call.observer();
    if (!pooled && observer != null) {
      pooled = true;
      observer.adopt(this);
    }
    if (outbox != null && trait.mayWrite() && trait != CommandTrait.EXCLUSIVE) {
      outbox.wroteOn(this);
    }
    switch (trait) {
      case MULTI -> openMulti = transaction;
      case EXEC, DISCARD -> openMulti = null;
      default -> streaming |= trait.startsStream();
    }
    asking = trait == CommandTrait.ASKING;
    return true;
  }

  public void onErrorReply(ErrorReply error) {
    if (error == ErrorReply.READONLY) {
      supervisor.roster().onDemoted(this);
    } else if (error == ErrorReply.NOT_AUTHENTICATED) {
      supervisor.roster().onLoggedOut(this);
    }
  }

  /** Tells whether the watchdog keeps this socket under watch while it is idle. */
  boolean isWatchedWhileIdle() {
    // The pool validates its own connections before it lends them.
    return !pooled;
  }

  /** Tells whether a PING between the caller's commands would change nothing. */
  boolean toleratesPing() {
    return openMulti == null && !asking && !streaming;
  }

  /** Sends a PING. The future tells whether the server answered it, and may never complete. */
  public CompletableFuture<Boolean> ping() {
    Ping ping = new Ping();
    channel
        .writeAndFlush(ping)
        .addListener(written -> {
          if (!written.isSuccess()) {
            ping.cancel();
          }
        });
    return ping.serving();
  }

  /** Takes no more commands for now: those given up on keep their memory, but not their room. */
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

  /** Closes at once, beneath TLS, whose farewell would wait on a silent peer. */
  @SuppressWarnings("FutureReturnValueIgnored") // The close comes back as channelInactive.
  public void abort(String why) {
    if (channel.isOpen()) {
      LOG.warn("{}: closing the socket to {}: {}", supervisor.name(), peer, why);
      watchdog.blame(new RedisConnectionException("Carpool closed the socket: " + why));
      channel.pipeline().firstContext().close();
    }
  }

  /** Tells whether commands should be written now, rather than wait in the outbox. */
  public boolean isFit() {
    return !retiring
        && !watchdog.isStalled()
        && !supervisor.roster().isPaused()
        && channel.isActive();
  }

  /** Tells whether the socket is open and is to stay so. */
  public boolean isLasting() {
    return !retiring && channel.isActive();
  }

  public boolean isOpen() {
    return channel.isActive();
  }

  /** Remembers the calls that Lettuce holds for the next socket, which may never come. */
  void keepRetried(List<Call<?, ?, ?>> calls) {
    retried = calls;
  }

  public void failRetried(String why) {
    retried.forEach(call -> call.fail(why, null));
  }

  boolean hasOutbox() {
    return outbox != null;
  }

  /** Puts the task off if more commands will gather soon; false if it should run now. */
  public boolean defer(Runnable sending) {
    return inEventLoop() && cadence.defer(sending);
  }

  /** Sends what waited while the socket was not fit. */
  public void resume() {
    if (outbox != null) {
      outbox.wake();
    }
  }

  public @Nullable SocketAddress peer() {
    return peer;
  }

  public void execute(Runnable task) {
    channel.eventLoop().execute(task);
  }

  public boolean inEventLoop() {
    return channel.eventLoop().inEventLoop();
  }

  public String describe() {
    if (!channel.isActive()) {
      return "disconnected from " + peer;
    }
    return peer + (watchdog.isStalled() ? " is silent" : " is connected");
  }
}
