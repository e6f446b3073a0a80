package dev.carpool.lettuce.internal.call;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.output.CommandOutput;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a reply from its output until it is whole, so that the command can be sent again if the
 * reply is cut short. A reply that grows large is passed on as it comes.
 */
class DeferredOutput<K, V, T> extends CommandOutput<K, V, T> {
  private static final int MOST_BYTES = 1 << 20;
  private static final int BYTES_PER_STEP = 32;

  final CommandOutput<K, V, T> target;
  private final List<Runnable> steps = new ArrayList<>();
  private long bytes;
  private boolean passing;

  @SuppressWarnings("unchecked") // The codec is never used.
  DeferredOutput(CommandOutput<K, V, T> target) {
    super((RedisCodec<K, V>) ByteArrayCodec.INSTANCE, null);
    this.target = target;
  }

  boolean hasPassedAnyOn() {
    return passing;
  }

  /** Fills the output with what has come. Throws what the output or its codec does. */
  final void passOn() {
    passing = true;
    List<Runnable> due = List.copyOf(steps);
    steps.clear();
    due.forEach(Runnable::run);
  }

  final void add(Runnable step) {
    if (passing) {
      step.run();
    } else {
      steps.add(step);
      bytes += BYTES_PER_STEP;
    }
  }

  /** The value is a view of Lettuce's read buffer, which is about to be used again. */
  private void add(@Nullable ByteBuffer value, Consumer<@Nullable ByteBuffer> step) {
    bytes += value == null ? 0 : value.remaining();
    if (bytes > MOST_BYTES && !passing) {
      passOn();
    }
    ByteBuffer lasting =
        passing || value == null ? value : ByteBuffer.allocate(value.remaining()).put(value).flip();
    add(() -> step.accept(lasting));
  }

  @Override
  public void set(@Nullable ByteBuffer value) {
    add(value, target::set);
  }

  @Override
  public void set(long number) {
    add(() -> target.set(number));
  }

  @Override
  public void set(double number) {
    add(() -> target.set(number));
  }

  @Override
  public void set(boolean value) {
    add(() -> target.set(value));
  }

  @Override
  public void setSingle(ByteBuffer value) {
    add(value, target::setSingle);
  }

  @Override
  public void setBigNumber(ByteBuffer value) {
    add(value, target::setBigNumber);
  }

  @Override
  public void multi(int count) {
    add(() -> target.multi(count));
  }

  @Override
  public void multiArray(int count) {
    add(() -> target.multiArray(count));
  }

  @Override
  public void multiMap(int count) {
    add(() -> target.multiMap(count));
  }

  @Override
  public void multiSet(int count) {
    add(() -> target.multiSet(count));
  }

  @Override
  public void complete(int depth) {
    add(() -> target.complete(depth));
  }

  @Override
  public void setError(ByteBuffer text) {
    target.setError(text);
  }

  @Override
  public void setError(@Nullable String text) {
    target.setError(text);
  }

  @Override
  public boolean hasError() {
    return target.hasError();
  }

  @Override
  public String getError() {
    return target.getError();
  }

  @Override
  public T get() {
    return target.get();
  }
}
