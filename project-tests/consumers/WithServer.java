import dev.carpool.launcher.ServerProcess;
import java.util.ArrayList;
import java.util.List;

/** Runs a command with the URL of a throwaway server as its last argument. */
public class WithServer {
  public static void main(String[] args) throws Exception {
    int exitCode;
    try (ServerProcess server = ServerProcess.start("", List.of())) {
      List<String> command = new ArrayList<>(List.of(args));
      command.add("redis://127.0.0.1:" + server.port());
      exitCode = new ProcessBuilder(command).inheritIO().start().waitFor();
    }
    System.exit(exitCode);
  }
}
