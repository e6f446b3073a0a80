package dev.carpool.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.carpool.cli.internal.CarpoolCommand;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;

/** One run of the command, with no environment but the one given. */
record Run(int exitCode, String out, String err) {
  static Run of(String... args) {
    return with(Map.of(), args);
  }

  static Run with(Map<String, String> environment, String... args) {
    var out = new StringWriter();
    var err = new StringWriter();
    int exitCode =
        CarpoolCommand.commandLine(environment)
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute(args);
    return new Run(exitCode, out.toString(), err.toString());
  }

  Run succeeded() {
    assertThat(exitCode).as("%s", this).isZero();
    return this;
  }

  Run failed(int expectedExitCode, String... message) {
    assertThat(exitCode).as("%s", this).isEqualTo(expectedExitCode);
    assertThat(err).hasLineCount(1).startsWith("carpool: ").contains(message);
    assertThat(err).doesNotContain("Exception");
    return this;
  }

  Run without(String secret) {
    assertThat(out + err).doesNotContain(secret);
    return this;
  }

  JsonObject json() {
    return JsonParser.parseString(out).getAsJsonObject();
  }
}
