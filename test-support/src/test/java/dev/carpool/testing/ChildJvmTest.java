package dev.carpool.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChildJvmTest {
  private static final Duration LIMIT = Duration.ofSeconds(30);

  static final class Echo {
    private Echo() {}

    public static void main(String[] arguments) throws IOException {
      System.out.println("ready " + arguments[0] + System.getProperty("flag"));
      System.out.println(
          "heard " + new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine());
    }
  }

  @Test
  void aFrozenChildAnswersOnlyWhenThawed() throws InterruptedException {
    try (ChildJvm child = ChildJvm.start(List.of("-Dflag=b"), Echo.class, "a")) {
      assertThat(child.awaitLine("ready ", LIMIT)).isEqualTo("ab");
      child.freeze();
      child.tell("this");
      Thread.sleep(300);
      assertThat(child.output()).doesNotContain("heard");
      child.thaw();
      assertThat(child.awaitSuccess(LIMIT)).contains("heard this");
    }
  }

  @Test
  void aFailureCarriesTheChildsOutput() {
    assertThatThrownBy(() -> ChildJvm.run(List.of(), LIMIT, Echo.class))
        .hasMessageContainingAll("status 1", "ArrayIndexOutOfBoundsException");
  }
}
