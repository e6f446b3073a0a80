package dev.carpool.lettuce.internal.outbox;

import dev.carpool.lettuce.CommandNotSentException;
import dev.carpool.lettuce.OutcomeUnknownException;
import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.CallObserver;
import dev.carpool.lettuce.internal.call.Sender;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.topology.WritePause;
import io.lettuce.core.CommandListenerWriter;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.RedisCommand;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jspecify.annotations.Nullable;

/**
 * An outbox with a write and a read, which Lincheck builds afresh for each interleaving. Its event
 * loop runs on whichever thread finds it idle. No deadline helps out, so a stranded call shows.
 */
public final class OutboxRace {
  static final AtomicInteger built = new AtomicInteger();

  public enum Step {
    CONNECT,
    WRITE,
    READ,
    EXPIRE_WRITE,
    CANCEL_WRITE,
    COMPLETE_WRITE,
    ANSWER,
    LOSE_SOCKET,
    FLUSH_BY_HAND,
    FLUSH,
    CLOSE,
    SEND_WITHOUT_CLAIM
  }

  private final Supervisor supervisor = OutboxModelTest.supervisor();
  private final Outbox outbox = new Outbox(new Wire(), OutboxModelTest.endpoint(), supervisor);
  private final Followed write = new Followed(CommandType.INCR);
  private final Followed read = new Followed(CommandType.GET);

  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicInteger tasksDue = new AtomicInteger();
  // The event loop's.
  private final List<Followed> owed = new ArrayList<>();
  private Socket socket = new Socket();
  private boolean claims = true;

  public OutboxRace() {
    built.incrementAndGet();
  }

  public void perform(Step step) {
    switch (step) {
      case CONNECT -> onLoop(this::connect);
      case WRITE -> write.dispatch();
      case READ -> read.dispatch();
      case EXPIRE_WRITE -> write.call.expire();
      case CANCEL_WRITE -> write.call.cancel(true);
      case COMPLETE_WRITE -> write.call.complete("the user's");
      case ANSWER -> onLoop(this::answer);
      case LOSE_SOCKET -> onLoop(this::lose);
      case FLUSH_BY_HAND -> outbox.setAutoFlushCommands(false);
      case FLUSH -> outbox.flushCommands();
      case CLOSE -> {
        var _ = outbox.closeAsync();
      }
      case SEND_WITHOUT_CLAIM -> claims = false;
    }
  }

  private void onLoop(Runnable task) {
    tasks.add(task);
    if (tasksDue.getAndIncrement() == 0) {
      do {
        tasks.remove().run();
      } while (tasksDue.decrementAndGet() > 0);
    }
  }

  private void connect() {
    socket = new Socket();
    socket.open = true;
    outbox.connected(socket);
  }

  private void answer() {
    while (!owed.isEmpty()) {
      owed.removeFirst().call.complete();
    }
    socket.awaitingReplies = false;
    outbox.wake();
  }

  private void lose() {
    socket.open = false;
    List<RedisCommand<?, ?, ?>> left = new ArrayList<>();
    while (!owed.isEmpty()) {
      Call<?, ?, ?> call = owed.removeFirst().call;
      if (call.trait() == CommandTrait.READ) {
        call.allowResend();
        left.add(call);
      } else {
        call.fail("the connection was lost", null);
      }
    }
    outbox.disconnected(socket, left);
  }

  /** Only what was sent is answered here: nothing wakes an outbox that has lost its wake-up. */
  @Validate
  public void audit() {
    if (!owed.isEmpty()) {
      onLoop(this::answer);
    }
    if (!owed.isEmpty()) {
      onLoop(this::answer);
    }
    write.audit();
    read.audit();
    require(write.sent <= 1, "a write was sent twice");
    require(outbox.describe().contains(" 0 commands"), "room was not given back exactly once");
  }

  private static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalStateException(otherwise);
    }
  }

  private final class Followed implements CallObserver {
    final Call<String, String, String> call;
    final AtomicInteger endings = new AtomicInteger();
    volatile Call.@Nullable Ending ending;
    volatile boolean dispatched;
    int sent;

    Followed(CommandType type) {
      var command = new Command<>(type, new StatusOutput<>(StringCodec.ASCII));
      call = new Call<>(command, supervisor, Duration.ZERO, false);
      call.reportTo(this);
    }

    void dispatch() {
      dispatched = true;
      outbox.write(call);
    }

    @Override
    public void adopt(SocketGuard unused, int database) {}

    @Override
    public void ended(Call<?, ?, ?> ended, Call.Ending how) {
      endings.incrementAndGet();
      ending = how;
    }

    void audit() {
      if (!dispatched) {
        return;
      }
      require(call.isDone(), "a call is stranded");
      require(endings.get() == 1, "a call did not end exactly once");
      require((ending == Call.Ending.NOT_SENT) == (sent == 0), "a call's ending is untrue");
      if (call.state() == CompletableFuture.State.FAILED) {
        Throwable failure = call.exceptionNow();
        Class<?> verdict =
            sent == 0 ? CommandNotSentException.class : OutcomeUnknownException.class;
        require(
            verdict.isInstance(failure) || verdict.isInstance(failure.getCause()),
            "a call's exception is untrue");
      }
    }
  }

  /** Lettuce's side of the outbox. */
  private final class Wire extends CommandListenerWriter {
    Wire() {
      super(OutboxModelTest.endpoint(), List.of());
    }

    @Override
    public <K, V> Collection<RedisCommand<K, V, ?>> write(
        Collection<? extends RedisCommand<K, V, ?>> commands) {
      for (RedisCommand<K, V, ?> command : commands) {
        Followed one = command.getType() == CommandType.INCR ? write : read;
        if (!socket.open) {
          one.call.fail("the connection is closed", null);
        } else if (!claims || one.call.claim(socket)) {
          one.sent++;
          owed.add(one);
        }
      }
      return List.of();
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
      onLoop(OutboxRace.this::lose);
      return CompletableFuture.completedFuture(null);
    }
  }

  private final class Socket implements Sender {
    volatile boolean open;
    boolean awaitingReplies;

    @Override
    public boolean isOpen() {
      return open;
    }

    @Override
    public boolean isLasting() {
      return open;
    }

    @Override
    public boolean isFit() {
      return open;
    }

    @Override
    public boolean hasRoom() {
      return !awaitingReplies;
    }

    @Override
    public boolean owesReplies() {
      return !owed.isEmpty();
    }

    @Override
    public long bytesRead() {
      return 0;
    }

    @Override
    public void holdUntilReply() {}

    @Override
    public void holdUntilAnswered() {
      awaitingReplies = owesReplies();
    }

    @Override
    public void onErrorReply(ErrorReply error) {}

    @Override
    public ControlConnection.Connector server() {
      throw new UnsupportedOperationException();
    }

    @Override
    public @Nullable WritePause pause() {
      return null;
    }

    @Override
    public void resumeAfter(WritePause pause) {}

    @Override
    public boolean withholds(Call<?, ?, ?> answered) {
      return false;
    }

    @Override
    public void abort(String why) {
      lose();
    }

    @Override
    public boolean defer(Runnable sending) {
      return false;
    }

    @Override
    public void execute(Runnable task) {
      onLoop(task);
    }

    @Override
    public boolean inEventLoop() {
      return true;
    }

    @Override
    public @Nullable SocketAddress peer() {
      return null;
    }

    @Override
    public String describe() {
      return "a model";
    }
  }
}
