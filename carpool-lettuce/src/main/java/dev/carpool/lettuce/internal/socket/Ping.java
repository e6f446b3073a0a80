package dev.carpool.lettuce.internal.socket;

import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A PING of Carpool's own, written straight to one socket. No caller waits for it. */
public final class Ping extends Command<String, String, String> {
  private final CompletableFuture<Boolean> serving = new CompletableFuture<>();

  Ping() {
    super(
        CommandType.PING,
        new CommandOutput<>(StringCodec.ASCII, "") {
          @Override
          public void set(ByteBuffer anyShape) {
            // A subscriber's PONG is an array.
          }
        });
  }

  /** Tells whether a reply to PING shows a server at work: any does but one that is loading. */
  public static boolean showsService(@Nullable String error) {
    return error == null || !error.startsWith("LOADING");
  }

  /** Completes with true on any reply, an error too, and never exceptionally. */
  CompletableFuture<Boolean> serving() {
    return serving;
  }

  @Override
  public void complete() {
    super.complete();
    serving.complete(true);
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    serving.complete(false);
    return super.completeExceptionally(failure);
  }

  @Override
  public void cancel() {
    serving.complete(false);
    super.cancel();
  }
}
