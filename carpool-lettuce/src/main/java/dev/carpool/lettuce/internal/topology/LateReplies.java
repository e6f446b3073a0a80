package dev.carpool.lettuce.internal.topology;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.topology.WritePause;
import io.lettuce.core.Value;
import io.lettuce.core.output.CommandOutput;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One socket's answers to writes that may have come too late for the replica. They are kept until
 * the pause ends, and stand only if the server is still the primary. Runs on the event loop.
 */
public final class LateReplies {
  private final Executor eventLoop;
  private final Runnable onPauseEnd;
  private final List<Call<?, ?, ?>> kept = new ArrayList<>();
  private @Nullable WritePause awaited;
  private volatile boolean replaced;

  public LateReplies(Executor eventLoop, Runnable onPauseEnd) {
    this.eventLoop = eventLoop;
    this.onPauseEnd = onPauseEnd;
  }

  /** Notes that the server is the primary no more, and tells whether that is news. Any thread. */
  public synchronized boolean markReplaced() {
    boolean news = !replaced;
    replaced = true;
    return news;
  }

  /** Has the end of the pause reported on the event loop. */
  public void await(WritePause pause) {
    if (!pause.equals(awaited)) {
      awaited = pause;
      var _ = pause.ended().thenRunAsync(this::release, eventLoop);
    }
  }

  /**
   * Takes an answered call, and tells whether its reply must not be delivered now.
   *
   * @param pause must have been read before this call
   */
  public boolean withholds(Call<?, ?, ?> call, @Nullable WritePause pause) {
    if ((!replaced && (pause == null || pause.isReplicating())) || !mayHaveWritten(call)) {
      return false;
    }
    if (replaced || pause == null) {
      fail(call);
    } else {
      kept.add(call);
      await(pause);
    }
    return true;
  }

  private static boolean mayHaveWritten(Call<?, ?, ?> call) {
    if (call.error() != null || !WritePause.needsConfirming(call.arguments(), call.trait())) {
      return false;
    }
    // A pop that has timed out has taken nothing.
    CommandOutput<?, ?, ?> output = call.getOutput();
    return call.trait() != CommandTrait.BLOCKING || output == null || !isNothing(output.get());
  }

  private static boolean isNothing(@Nullable Object popped) {
    return popped == null || (popped instanceof Value<?> value && !value.hasValue());
  }

  private void release() {
    List<Call<?, ?, ?>> calls = List.copyOf(kept);
    kept.clear();
    calls.forEach(replaced ? LateReplies::fail : Call::deliver);
    onPauseEnd.run();
  }

  private static void fail(Call<?, ?, ?> call) {
    call.fail("it ran as Sentinel replaced that primary, and may be lost", null);
  }
}
