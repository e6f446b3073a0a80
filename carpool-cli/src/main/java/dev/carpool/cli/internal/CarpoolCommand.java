package dev.carpool.cli.internal;

import dev.carpool.cli.internal.demo.DemoCommand;
import dev.carpool.cli.internal.doctor.DoctorCommand;
import dev.carpool.cli.internal.input.Quantities;
import dev.carpool.cli.internal.output.Output;
import dev.carpool.cli.internal.size.SizeCommand;
import java.time.Duration;
import java.util.Map;
import java.util.ResourceBundle;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.RunLast;
import picocli.CommandLine.ScopeType;

/** The top-level command. */
@Command(
    name = "carpool",
    description = "Tools for Carpool, the Redis connection pool for Java.",
    mixinStandardHelpOptions = true,
    versionProvider = CarpoolCommand.Version.class,
    scope = ScopeType.INHERIT,
    sortOptions = false,
    usageHelpWidth = 100,
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {"0:success", "1:failure", "2:bad usage"})
public final class CarpoolCommand {
  @Mixin final Output output = new Output();

  private CarpoolCommand() {}

  /** Builds the command line, which takes its passwords from this environment. */
  public static CommandLine commandLine(Map<String, String> environment) {
    var root = new CarpoolCommand();
    return new CommandLine(root)
        .addSubcommand(new DemoCommand(root.output, environment))
        .addSubcommand(new DoctorCommand(root.output, environment))
        .addSubcommand(new SizeCommand(root.output))
        .addSubcommand(new HelpCommand())
        .setSubcommandsCaseInsensitive(true)
        .setOptionsCaseInsensitive(true)
        .registerConverter(int.class, Quantities::count)
        .registerConverter(Duration.class, Quantities::duration)
        .setExpandAtFiles(false)
        .setExecutionStrategy(CarpoolCommand::run)
        .setParameterExceptionHandler(Failures::badUsage)
        .setExecutionExceptionHandler(Failures::failed);
  }

  /** Picocli lets -h excuse any mistake, so redis-cli's "-h HOST -p PORT" would exit with 0. */
  private static int run(ParseResult parsed) {
    parsed.asCommandLineList().forEach(Failures::requireAllMatched);
    return new RunLast().execute(parsed);
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      var build = ResourceBundle.getBundle("dev.carpool.cli.internal.build");
      return new String[] {"carpool " + build.getString("version")};
    }
  }
}
