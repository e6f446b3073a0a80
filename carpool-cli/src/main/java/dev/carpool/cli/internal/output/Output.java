package dev.carpool.cli.internal.output;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** Prints a command's report to standard output, in the form that the user asked for. */
public final class Output {
  public static final String JSON_OPTION = "--json";

  private static final Gson GSON =
      new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().serializeNulls().create();

  @Option(
      names = JSON_OPTION,
      scope = ScopeType.INHERIT,
      description = "Print the result as one JSON object.")
  boolean json;

  /** Prints the report, and its problem if it has one, and returns the exit code. */
  public int print(CommandLine command, Report report) {
    command.getOut().println(json ? GSON.toJson(report) : report.text().stripTrailing());
    command.getOut().flush();
    String problem = report.error();
    if (problem == null) {
      return ExitCode.OK;
    }
    printError(command, problem, false);
    return ExitCode.SOFTWARE;
  }

  /** Prints one line to standard error and, for a program that reads it, JSON to the output. */
  public static void printError(CommandLine command, String message, boolean json) {
    String line = Text.oneLine(message);
    command.getErr().println("carpool: " + line);
    command.getErr().flush();
    if (json) {
      command.getOut().println(GSON.toJson(Map.of("error", line)));
      command.getOut().flush();
    }
  }
}
