package dev.carpool.jedis.internal.sentinel;

import dev.carpool.jedis.internal.node.ControlWire;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.spi.EventConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A control connection with a thread that reads messages and replies as they come. */
final class EventWire implements EventConnection {
  // It is sent a PING each second, so only silence beyond this counts against the timeout.
  private static final long QUIET = Nanos.ofMillis(2000);

  /** A subscription is answered when its last channel is confirmed. */
  private record Question(CompletableFuture<Reply> answer, @Nullable String lastChannel) {}

  private final ControlWire control;
  private final Wire wire;
  private final long timeout;
  private final Listener listener;
  private volatile Question latest = new Question(new CompletableFuture<>(), null);

  EventWire(ControlWire control, long timeout, Listener listener) {
    this.control = control;
    this.wire = control.wire();
    this.timeout = timeout;
    this.listener = listener;
  }

  @Override
  public CompletionStage<Reply> ask(List<byte[]> command) {
    return send(Command.ofBytes(command), null);
  }

  @Override
  public CompletionStage<Reply> subscribe(List<String> channels) {
    List<String> words = Stream.concat(Stream.of("SUBSCRIBE"), channels.stream()).toList();
    return send(Command.of(words), channels.getLast());
  }

  /** One small command at a time fits the socket's buffer, so this does not block. */
  private CompletionStage<Reply> send(Command command, @Nullable String lastChannel) {
    Question question = new Question(new CompletableFuture<>(), lastChannel);
    latest = question;
    try {
      wire.limitWrites(timeout);
      wire.write(command);
      wire.flush();
    } catch (RuntimeException failure) {
      close();
      question.answer.completeExceptionally(failure);
    }
    return question.answer;
  }

  /** Reads until the connection ends. */
  void read() {
    try {
      wire.limitReads(Nanos.plus(QUIET, timeout));
      while (true) {
        onReply(ControlWire.toReply(wire.read()));
      }
    } catch (RuntimeException | OutOfMemoryError failure) {
      // In this order, so that a later question fails as it is written.
      close();
      latest.answer.completeExceptionally(failure);
      listener.onClosed();
    }
  }

  private void onReply(Reply reply) {
    String kind = reply.item(0).text();
    String channel = String.valueOf(reply.item(1).text());
    Question question = latest;
    if ("message".equals(kind)) {
      listener.onMessage(channel, String.valueOf(reply.item(2).text()));
    } else if (!"subscribe".equals(kind) || channel.equals(question.lastChannel)) {
      question.answer.complete(reply);
    }
  }

  @Override
  public void close() {
    control.close();
  }
}
