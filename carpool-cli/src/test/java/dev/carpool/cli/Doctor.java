package dev.carpool.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.carpool.testing.RedisServer;
import java.util.Map;
import java.util.stream.Stream;

/** Runs the doctor, and reads its JSON. */
final class Doctor {
  private Doctor() {}

  static Run doctor(String url, String... options) {
    return doctor(Map.of(), url, options);
  }

  static Run doctor(Map<String, String> environment, String url, String... options) {
    Stream<String> command = Stream.of("doctor", url, "--json", "--timeout", "20s");
    return Run.with(environment, Stream.concat(command, Stream.of(options)).toArray(String[]::new));
  }

  static String address(RedisServer server) {
    return server.host() + ":" + server.port();
  }

  static Stream<JsonObject> findings(Run run) {
    return run.json().getAsJsonArray("findings").asList().stream()
        .map(JsonElement::getAsJsonObject);
  }

  static void assertFinding(Run run, String check, String status, String text) {
    assertThat(findings(run).filter(finding -> finding.get("check").getAsString().equals(check)))
        .as(run.out())
        .singleElement()
        .satisfies(finding -> {
          assertThat(finding.get("status").getAsString()).isEqualTo(status);
          assertThat(finding.get("fix").isJsonNull()).isEqualTo(status.equals("ok"));
          assertThat(finding.toString()).contains(text);
        });
  }
}
