package dev.carpool.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A main class from this JVM's class path, run in a JVM of its own: for a small heap, or to be
 * stopped as by a long garbage collection. It ends on {@link #close()}, or when it finds that this
 * JVM is gone.
 */
public final class ChildJvm implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(20);

  private final Path output;
  private final Process process;

  private ChildJvm(List<String> command) throws IOException {
    output = Files.createTempFile("carpool-child", ".log");
    process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
  }

  /**
   * Starts a JVM with flags such as {@code -Xmx128m}. It uses the serial collector and the quick
   * compiler only, which spares the processor.
   */
  public static ChildJvm start(List<String> flags, Class<?> main, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(flags);
    command.addAll(List.of(Entry.class.getName(), main.getName()));
    command.addAll(List.of(arguments));
    try {
      return new ChildJvm(command);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot start a JVM for " + main.getName(), e);
    }
  }

  /** Runs a main class to its end and gives its output, as {@link #awaitSuccess} does. */
  public static String run(List<String> flags, Duration limit, Class<?> main, String... arguments) {
    try (ChildJvm child = start(flags, main, arguments)) {
      return child.awaitSuccess(limit);
    }
  }

  /** Sends SIGSTOP. */
  public void freeze() {
    signal("STOP");
  }

  /** Sends SIGCONT. */
  public void thaw() {
    signal("CONT");
  }

  /** Writes a line to the child's standard input. */
  public void tell(String line) {
    try {
      process.getOutputStream().write((line + "\n").getBytes(UTF_8));
      process.getOutputStream().flush();
    } catch (IOException e) {
      throw new UncheckedIOException("The child JVM has ended:\n" + output(), e);
    }
  }

  /** What the child has printed so far, errors included. */
  public String output() {
    try {
      return new String(Files.readAllBytes(output), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Waits for a whole line that starts with the prefix, and gives the rest of it.
   *
   * @throws AssertionError with the child's output, if it ends first or the limit passes
   */
  public String awaitLine(String prefix, Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    while (true) {
      boolean last = !process.isAlive() || System.nanoTime() - deadline > 0;
      String text = output();
      Optional<String> line =
          text.substring(0, text.lastIndexOf('\n') + 1)
              .lines()
              .filter(candidate -> candidate.startsWith(prefix))
              .findFirst();
      if (line.isPresent()) {
        return line.get().substring(prefix.length());
      }
      if (last) {
        throw new AssertionError("The child JVM did not print \"" + prefix + "\":\n" + text);
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  /**
   * Waits for the end and gives the exit status: 0 if {@code main} returned, 1 if it threw.
   *
   * @throws AssertionError with the child's output, if it still runs at the limit
   */
  public int awaitExit(Duration limit) {
    try {
      if (process.waitFor(limit.toNanos(), TimeUnit.NANOSECONDS)) {
        return process.exitValue();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw new AssertionError("The child JVM still runs after " + limit + ":\n" + output());
  }

  /**
   * Waits for the end and gives the output; throws it in an AssertionError unless all went well.
   */
  public String awaitSuccess(Duration limit) {
    int status = awaitExit(limit);
    if (status != 0) {
      throw new AssertionError("The child JVM ended with status " + status + ":\n" + output());
    }
    return output();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
    try {
      Files.deleteIfExists(output);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void signal(String name) {
    if (!process.isAlive()) {
      throw new AssertionError("The child JVM has ended:\n" + output());
    }
    try {
      Process kill =
          new ProcessBuilder("/bin/sh", "-c", "kill -s " + name + " " + process.pid()).start();
      if (kill.onExit().join().exitValue() != 0) {
        throw new AssertionError("Cannot send SIG" + name + " to the child JVM:\n" + output());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The child's real main class: it runs the given one, which need not be public, and exits. */
  static final class Entry {
    private Entry() {}

    @SuppressWarnings("FutureReturnValueIgnored") // halt does not fail.
    public static void main(String[] arguments) throws ReflectiveOperationException {
      ProcessHandle.current()
          .parent()
          .ifPresent(parent -> parent.onExit().thenRun(() -> Runtime.getRuntime().halt(2)));
      Method main = Class.forName(arguments[0]).getDeclaredMethod("main", String[].class);
      main.setAccessible(true);
      try {
        main.invoke(null, (Object) Arrays.copyOfRange(arguments, 1, arguments.length));
      } catch (InvocationTargetException e) {
        e.getTargetException().printStackTrace();
        System.exit(1);
      }
      System.exit(0);
    }
  }
}
