package dev.carpool.jedis.internal.handle;

import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.internal.node.Leaks;
import dev.carpool.jedis.internal.node.PinRequest;
import dev.carpool.jedis.internal.node.Timeouts;
import dev.carpool.jedis.internal.wire.ClientSettings;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.time.Nanos;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Connection;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.authentication.AuthXManager;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Jedis's {@code Connection} without a socket: it passes what Jedis sends and reads to a {@link
 * Router}. Each borrow gets a new one, so nothing that is set on it reaches the next borrower.
 */
public final class Handle extends Connection {
  private static final AtomicReferenceFieldUpdater<Handle, @Nullable Thread> CALLER =
      AtomicReferenceFieldUpdater.<Handle, @Nullable Thread>newUpdater(
          Handle.class, Thread.class, "caller");

  private final ClientSettings settings;
  private final Router router;
  private int socketTimeoutMillis;
  private Timeouts timeouts;
  private boolean pipelining;
  private boolean replacesDecoders;
  private volatile boolean disconnected;
  private volatile boolean broken;
  private @Nullable Throwable brokenBy;

  // The thread that is inside executeCommand, and when it entered.
  private volatile @Nullable Thread caller;
  private long callStart = Wire.FROM_FIRST_WAIT;

  private Handle(Route route, Leaks.@Nullable Ticket ticket) {
    super(route.blueprint());
    this.settings = route.fleet().client();
    this.router = new Router(route, ticket);
    this.socketTimeoutMillis = settings.socketTimeoutMillis();
    this.timeouts = new Timeouts(settings.socketTimeout(), settings.blockingTimeout(), false);
    this.protocol = RedisProtocol.orServerDefault(settings.protocol());
  }

  /** Returns a handle that Jedis's own code will close. Without batching, it has its socket. */
  public static Handle open(Route route) {
    return open(route, null, null);
  }

  /** As {@link #open(Route)}, with its own wait for a socket unless that is negative. */
  public static Handle open(Route route, Duration maxWait) {
    return open(route, null, maxWait);
  }

  /** Returns a handle that takes no socket before its first command, even without batching. */
  public static Handle openIdle(Route route) {
    return new Handle(route, null);
  }

  static Handle open(Route route, Leaks.@Nullable Ticket ticket, @Nullable Duration maxWait) {
    Handle handle = new Handle(route, ticket);
    try {
      if (route.fleet().isClosed()) {
        throw new CommandNotSentException("Nothing was sent: the pool is closed", null);
      }
      if (!route.fleet().batching()) {
        Duration wait = maxWait == null || maxWait.isNegative() ? null : maxWait;
        handle.router.pinAhead(wait);
      }
      return handle;
    } catch (RuntimeException | Error failure) {
      handle.router.close();
      throw failure;
    }
  }

  /** Makes one attempt at a call that began at the given instant, on a handle of its own. */
  public static <T> T call(Route route, CommandObject<T> command, long start) {
    try (Handle handle = new Handle(route, null)) {
      return handle.execute(command, start);
    }
  }

  /** Returns a handle with its socket, for a part of a pipeline that began at the given instant. */
  public static Handle forPipeline(Route route, long start) {
    Handle handle = new Handle(route, null);
    handle.router.onEarlierWrites();
    handle.router.pin(route.node(), new PinRequest("A pipeline", start, null, null));
    return handle;
  }

  /** As in Jedis, but refused credentials are a failure, and not one more reply. */
  @Override
  public List<Object> getMany(int count) {
    List<Object> replies = super.getMany(count);
    if (broken && brokenBy instanceof JedisDataException refusal) {
      throw refusal;
    }
    return replies;
  }

  /** Says that what is sent from now on, outside a whole call, belongs to a pipeline. */
  void expectPipeline() {
    pipelining = true;
  }

  /** Says that the commands come with RESP2's decoders, whatever the protocol. */
  void expectResp2Decoders() {
    replacesDecoders = protocol == RedisProtocol.RESP3;
  }

  /** A whole call: its failure leaves a handle without state usable. */
  @Override
  public <T> T executeCommand(CommandObject<T> command) {
    return execute(replacesDecoders ? Resp3Decoders.adapt(command) : command, Nanos.now());
  }

  private <T> T execute(CommandObject<T> command, long start) {
    Thread current = Thread.currentThread();
    // A hook of Jedis's calls this again from within.
    if (current.equals(caller)) {
      return super.executeCommand(command);
    }
    if (!CALLER.compareAndSet(this, null, current)) {
      throw sharedBetweenThreads();
    }
    boolean hadNothingToLose = !broken && router.isEmpty();
    try {
      callStart = start;
      return super.executeCommand(command);
    } catch (RuntimeException failure) {
      if (hadNothingToLose && router.isEmpty()) {
        broken = false;
      }
      throw failure;
    } finally {
      callStart = Wire.FROM_FIRST_WAIT;
      CALLER.lazySet(this, null);
    }
  }

  @Override
  public void sendCommand(CommandArguments arguments) {
    Command command = router.classify(arguments);
    connect();
    checkUsable();
    try {
      router.send(command, !pipelining || caller != null, timeouts, callStart);
    } catch (RuntimeException | Error failure) {
      breakOff(failure);
      throw failure;
    }
  }

  @Override
  protected void flush() {
    checkUsable();
    try {
      router.flush(timeouts, callStart);
    } catch (RuntimeException | Error failure) {
      breakOff(failure);
      throw failure;
    }
  }

  @Override
  protected @Nullable Object readProtocolWithCheckingBroken() {
    checkUsable();
    Object reply;
    try {
      boolean usualTimeout = !timeouts.lifted() && timeouts.socket() == settings.socketTimeout();
      reply = router.read(usualTimeout, timeouts, callStart);
    } catch (RuntimeException | Error failure) {
      breakOff(failure);
      throw failure;
    }
    if (reply instanceof JedisDataException error) {
      throw error;
    }
    return reply;
  }

  private void checkUsable() {
    Thread inside = caller;
    if (inside != null && !inside.equals(Thread.currentThread())) {
      throw sharedBetweenThreads();
    }
    if (router.isClosed()) {
      throw new CommandNotSentException("Nothing was sent: this handle is closed", null);
    }
    if (broken) {
      // Not "not sent": this may be the sync of a pipeline that went out in part.
      throw new JedisConnectionException("This handle is broken; borrow another", brokenBy);
    }
  }

  private static IllegalStateException sharedBetweenThreads() {
    return new IllegalStateException("Another thread is using this handle; borrow one per thread");
  }

  /** Jedis pairs replies with commands by counting, so after a failure nothing more may be read. */
  private void breakOff(Throwable failure) {
    brokenBy = failure;
    setBroken();
  }

  @Override
  public void setBroken() {
    broken = true;
    router.unpin(false);
  }

  @Override
  public boolean isBroken() {
    return broken;
  }

  /** As in Jedis, a handle that was disconnected starts afresh; here that is with the handshake. */
  @Override
  public void connect() {
    if (disconnected) {
      disconnected = false;
      broken = false;
    }
  }

  @Override
  public void disconnect() {
    if (!router.isClosed()) {
      setBroken();
      disconnected = true;
    }
  }

  @Override
  public void forceDisconnect() {
    disconnect();
  }

  @Override
  public boolean isConnected() {
    return !disconnected && !router.isClosed();
  }

  @Override
  public int getSoTimeout() {
    return socketTimeoutMillis;
  }

  @Override
  public void setSoTimeout(int millis) {
    if (millis < 0) {
      throw new IllegalArgumentException("The timeout must not be negative, but is " + millis);
    }
    socketTimeoutMillis = millis;
    timeouts = new Timeouts(Nanos.ofTimeout(millis), timeouts.blocking(), false);
  }

  @Override
  public void setTimeoutInfinite() {
    timeouts = new Timeouts(timeouts.socket(), timeouts.blocking(), true);
  }

  @Override
  public void rollbackTimeout() {
    timeouts = new Timeouts(timeouts.socket(), timeouts.blocking(), false);
    router.unpinIfUnsubscribed();
  }

  // With these two, Jedis renews a subscriber's token itself.

  @Override
  protected boolean isTokenBasedAuthenticationEnabled() {
    return settings.tokens() != null;
  }

  @Override
  protected @Nullable AuthXManager getAuthXManager() {
    return settings.tokens();
  }

  @Override
  public void close() {
    if (!router.isClosed()) {
      router.close();
      // Tells the ConnectionPool that lent this, if one did.
      super.close();
    }
  }

  @Override
  public String toString() {
    return "Carpool{" + getHostAndPort() + "}";
  }
}
