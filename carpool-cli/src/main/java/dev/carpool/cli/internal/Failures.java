package dev.carpool.cli.internal;

import dev.carpool.cli.internal.output.Output;
import dev.carpool.cli.internal.output.Text;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns each failure into one line that repeats no secret from the command line. */
final class Failures {
  private Failures() {}

  static void requireAllMatched(CommandLine command) {
    if (!command.getUnmatchedArguments().isEmpty()) {
      throw new UnmatchedArgumentException(command, command.getUnmatchedArguments());
    }
  }

  static int badUsage(ParameterException e, String[] args) {
    String message =
        e instanceof UnmatchedArgumentException unmatched
            ? describe(unmatched)
            : Text.reason(e).replaceFirst("\\.$", "");
    for (String arg : args) {
      String value = arg.replaceFirst("^--[A-Za-z-]+=", "");
      if (value.contains("@") || value.contains("://")) {
        message = message.replace(value, "<URL>");
      }
    }
    String command = e.getCommandLine().getCommandSpec().qualifiedName();
    report(e.getCommandLine(), message + ". See '" + command + " --help'.", List.of(args));
    return ExitCode.USAGE;
  }

  static int failed(Exception e, CommandLine command, ParseResult parsed) {
    report(command, Text.reason(e), parsed.originalArgs());
    return ExitCode.SOFTWARE;
  }

  /** Names an unknown option but never its value, nor any other word: it may be a password. */
  private static String describe(UnmatchedArgumentException e) {
    String first = e.getUnmatched().isEmpty() ? "" : e.getUnmatched().get(0);
    if (first.startsWith("--")) {
      return "Unknown option " + first.split("=", 2)[0];
    }
    if (first.matches("-\\p{Alpha}.*")) {
      return "Unknown option " + first.substring(0, 2);
    }
    var commands = e.getCommandLine().getSubcommands().keySet();
    return commands.isEmpty()
        ? "Unexpected argument; quote a value that has spaces"
        : "Unknown command; the commands are " + String.join(", ", commands);
  }

  /** The arguments tell whether JSON is wanted even when they could not be parsed. */
  private static void report(CommandLine command, String message, List<String> args) {
    Output.printError(
        command, message, args.stream().anyMatch(Output.JSON_OPTION::equalsIgnoreCase));
  }
}
