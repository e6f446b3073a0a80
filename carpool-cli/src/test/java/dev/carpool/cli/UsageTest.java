package dev.carpool.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every command line here is answered or refused before anything connects. */
class UsageTest {
  @Test
  void helpListsTheCommands() {
    assertThat(Run.of("--help").succeeded().out()).contains("demo", "doctor", "size", "--json");
  }

  @ParameterizedTest
  @ValueSource(strings = {"demo", "doctor", "size"})
  void eachCommandHasHelpAndTheVersion(String command) {
    assertThat(Run.of(command, "--help").succeeded().out())
        .contains("carpool " + command, "--json");
    assertThat(Run.of(command, "--version").succeeded().out())
        .matches("carpool \\d+\\.\\d+\\.\\d+\\S*\\s+")
        .isEqualTo(Run.of("--version").out());
  }

  @Test
  void helpIsACommandToo() {
    assertThat(Run.of("help", "size").succeeded().out()).isEqualTo(Run.of("size", "-h").out());
  }

  @Test
  void noCommandIsBadUsage() {
    Run.of().failed(2, "subcommand", "carpool --help");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          docter redis://:hunter2@host.invalid        | Unknown command
          doctor                                      | URL
          doctor http://:hunter2@host.invalid         | scheme
          doctor redis://:hunter2@host.invalid:99999  | port
          doctor http://host.invalid hunter2          | Unexpected argument
          doctor http://host.invalid -a hunter2       | Unknown option -a
          doctor http://host.invalid -ahunter2        | Unknown option -a
          doctor http://host.invalid --pass=hunter2   | Unknown option --pass
          doctor --timeout redis://:hunter2@host.invalid        | --timeout
          doctor --timeout --cacert=redis://:hunter2@host.invalid | --timeout
          doctor -h host.invalid -p 6379              | Unknown option -p
          doctor --TIMEOUT=redis://:hunter2@host.invalid | --timeout
          demo --threads=u:hunter2@h                  | --threads
          demo --threads redis://h?password=hunter2   | --threads
          demo --threads 5k                           | at most 2000
          demo --duration 1h                          | from 100ms to 5min
          demo --url http://:hunter2@host.invalid     | scheme
          demo --url http://host.invalid --freeze 1s  | only the throwaway server
          demo --cacert ca.pem                        | need --url
          """)
  void badUsageIsOneLineWithoutTheSecret(String line, String message) {
    Run.of(line.split(" ")).failed(2, message).without("hunter2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--json doctor --timeout 5", "Doctor --Timeout 5 --JSON"})
  void anErrorIsJsonTooWhenAskedFor(String line) {
    assertThat(Run.of(line.split(" ")).failed(2, "no unit").json().get("error").getAsString())
        .contains("no unit");
  }
}
