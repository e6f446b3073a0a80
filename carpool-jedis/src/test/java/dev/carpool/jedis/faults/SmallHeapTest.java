package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.patient;
import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.DEADLINE;
import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import redis.clients.jedis.Response;

/** Memory stays bounded, and running out of it gives nobody a wrong reply. Runs in a child JVM. */
class SmallHeapTest {
  private static final int HEAP_MEGABYTES = 96;

  static Stream<Mode> pools() {
    return Mode.all().stream().filter(mode -> !mode.client());
  }

  @ParameterizedTest
  @MethodSource("pools")
  @Execution(ExecutionMode.CONCURRENT)
  void aFloodALongPipelineAndAReplyLargerThanTheHeap(Mode mode, @TempDir Path directory)
      throws Exception {
    Path output = directory.resolve("output");
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + HEAP_MEGABYTES + "m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                SmallHeapTest.class.getName(),
                Boolean.toString(mode.batching()),
                mode.threads().name())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(child.waitFor(120, SECONDS)).as("ended").isTrue();
      assertThat(child.exitValue()).as(Files.readString(output)).isZero();
    } finally {
      child.destroyForcibly();
    }
  }

  public static void main(String[] arguments) {
    Mode mode = new Mode(false, Boolean.parseBoolean(arguments[0]), Threads.valueOf(arguments[1]));
    try (RedisServer server = RedisServer.start()) {
      floodAFrozenServer(mode, server);
      try (Subject subject =
          mode.open(server.url(), patient().maxTotal(2), Mode.socketTimeout(30_000))) {
        pipeTwiceTheHeap(subject);
        readMoreThanTheHeap(subject, server);
      }
    }
  }

  /** The callers offer 42 MB at once, and 126 MB in all. */
  private static void floodAFrozenServer(Mode mode, RedisServer server) {
    String value = "x".repeat(60_000);
    try (Subject subject = mode.open(server.url(), trusting().maxWait(ofSeconds(1))).warm(2)) {
      server.freeze();
      mode.threads()
          .run(
              700,
              DEADLINE.multipliedBy(3).plus(SLACK),
              caller -> {
                for (int i = 0; i < 3; i++) {
                  Throwable failure = catchThrowable(() -> subject.set("k", value));
                  assertThat(failure)
                      .isInstanceOfAny(
                          CommandNotSentException.class, OutcomeUnknownException.class);
                  assertThat(failure.getCause() instanceof OutOfMemoryError).isFalse();
                }
              });
      System.gc();
      assertThat(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed())
          .as("heap in use after the flood")
          .isLessThan(20 << 20);
      server.thaw();
      eventually(() -> subject.set("k", value));
      subject.assertAtRest();
    }
  }

  private static void pipeTwiceTheHeap(Subject subject) {
    String value = "x".repeat(1 << 15);
    Response<String> last =
        subject.pipeline(pipeline -> {
          for (int i = 0; i < HEAP_MEGABYTES * 64; i++) {
            pipeline.set("k", value);
          }
          return pipeline.get("k");
        });
    assertThat(last.get()).isEqualTo(value);
  }

  private static void readMoreThanTheHeap(Subject subject, RedisServer server) {
    // What is left unread of this value looks like replies.
    server.command("SET", "huge", "+WRONG\r\n".repeat(10_000));
    server.command("SETRANGE", "huge", Integer.toString(HEAP_MEGABYTES << 20), "x");
    try (Bystanders callers = new Bystanders(subject, 12)) {
      callers.awaitProgress();
      assertThatThrownBy(() -> subject.get("huge")).hasStackTraceContaining("OutOfMemoryError");
      callers.awaitProgress();
    }
    subject.assertAtRest();
  }
}
