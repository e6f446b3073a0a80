package dev.carpool.lettuce.internal.socket;

import dev.carpool.redis.health.SilenceMonitor;
import dev.carpool.redis.health.Unanswered;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A command of Carpool's own, written straight to one socket. No caller waits for it. */
final class InternalCommand extends Command<String, String, String> {
  private final Unanswered description;
  private final CompletableFuture<Boolean> answered = new CompletableFuture<>();

  private InternalCommand(
      CommandType type, @Nullable CommandArgs<String, String> arguments, Unanswered description) {
    super(type, new LastText(), arguments);
    this.description = description;
  }

  static InternalCommand ping(Unanswered purpose) {
    return new InternalCommand(CommandType.PING, null, purpose);
  }

  static InternalCommand clientInfo() {
    return question(CommandType.CLIENT, SilenceMonitor.CLIENT_INFO.getLast());
  }

  static InternalCommand clusterInfo() {
    return question(CommandType.CLUSTER, "INFO");
  }

  private static InternalCommand question(CommandType type, String subcommand) {
    CommandArgs<String, String> arguments = new CommandArgs<>(StringCodec.ASCII);
    return new InternalCommand(type, arguments.add(subcommand), Unanswered.HEARTBEAT);
  }

  Unanswered description() {
    return description;
  }

  /** Completes with true on any reply, an error too, and never exceptionally. */
  CompletableFuture<Boolean> answered() {
    return answered;
  }

  @Override
  public void complete() {
    super.complete();
    answered.complete(true);
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    answered.complete(false);
    return super.completeExceptionally(failure);
  }

  @Override
  public void cancel() {
    answered.complete(false);
    super.cancel();
  }

  /** Takes a reply of any shape, since a subscriber's PONG is an array. */
  private static final class LastText extends CommandOutput<String, String, String> {
    LastText() {
      super(StringCodec.ASCII, "");
    }

    @Override
    public void set(@Nullable ByteBuffer text) {
      output = text == null ? "" : decodeString(text);
    }
  }
}
