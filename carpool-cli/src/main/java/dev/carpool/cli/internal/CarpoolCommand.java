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
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Mixin;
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
        .registerConverter(int.class, Quantities::count)
        .registerConverter(Duration.class, Quantities::duration)
        .setExpandAtFiles(false)
        .setParameterExceptionHandler(Failures::badUsage)
        .setExecutionExceptionHandler(Failures::failed);
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      var build = ResourceBundle.getBundle("dev.carpool.cli.internal.build");
      return new String[] {"carpool " + build.getString("version")};
    }
  }
}
