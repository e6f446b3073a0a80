package dev.carpool.comparison;

import static dev.carpool.comparison.run.Timeline.sleep;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import dev.carpool.comparison.run.Deployment.Server;
import dev.carpool.comparison.run.Scenario;
import dev.carpool.testing.ChildJvm;
import dev.carpool.testing.Stall;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The applications' JVM stops, as in a long garbage collection, while replies are on their way. */
class StoppedClientTest {
  private static final String REQUEST = "Request ";

  @Test
  void aStoppedJvm() {
    try (var child = ChildJvm.start(List.of(), Applications.class)) {
      for (int n = 0; child.awaitLine(REQUEST + n, ofMinutes(2)).equals(": stop me"); n++) {
        child.freeze();
        sleep(ofSeconds(5));
        child.thaw();
        child.tell("go on");
      }
      System.out.print(child.awaitSuccess(ofMinutes(1)));
    }
  }

  static final class Applications {
    private Applications() {}

    public static void main(String[] arguments) {
      var requests = new AtomicInteger();
      Scenario.on("a stopped JVM", () -> Server.start(""))
          .compare((site, _) -> {
            Stall stall = site.server().stall(ofSeconds(1));
            sleep(ofMillis(400));
            IO.readln(REQUEST + requests.getAndIncrement() + ": stop me\n");
            stall.awaitEnd();
          });
      IO.println(REQUEST + requests.get() + ": none");
    }
  }
}
