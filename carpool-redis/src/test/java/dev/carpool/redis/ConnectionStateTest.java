package dev.carpool.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectionStateTest {
  /** A history is commands between slashes, each with its error reply, if any, behind "!". */
  @ParameterizedTest
  @CsvSource({
    "GET k/BLPOP k 1/INFO, true, ''",
    "MULTI/SET k v, false, DISCARD",
    "WATCH k/MULTI/EXEC, true, ''",
    "WATCH k/EXEC!ERR EXEC without MULTI, false, UNWATCH",
    "WATCH k/MULTI/EXEC!EXECABORT Transaction discarded, true, ''",
    "MULTI/DISCARD x!ERR wrong number of arguments, false, DISCARD",
    "WATCH k/UNWATCH, true, ''",
    "SELECT 1/WATCH k, false, UNWATCH/SELECT 2",
    "SELECT 1/SELECT 2, true, ''",
    "SELECT 1/SELECT 2!NOPERM, false, SELECT 2",
    "SELECT 1/MULTI/SELECT 2/DISCARD, false, SELECT 2",
    "SELECT 99!ERR DB index is out of range, true, ''",
    "CLIENT ID, false, ''",
    "ASKING, false, close",
    "ASKING/GET k, true, ''",
    "AUTH x, false, close",
    "AUTH x!WRONGPASS, true, ''",
    "CLIENT TRACKING ON!ERR, false, close",
    "MY.COMMAND, false, close",
    "MY.COMMAND!ERR unknown command, true, ''"
  })
  void followsTheReplies(String history, boolean interchangeable, String undo) {
    ConnectionState state = new ConnectionState(2);
    for (String step : history.split("/", -1)) {
      String[] parts = step.split("!", -1);
      Arguments command = Words.command(parts[0]);
      if (parts.length == 1) {
        state.succeeded(Commands.classify(command), command);
      } else {
        state.failed(Commands.classify(command), ErrorReply.of(parts[1]));
      }
    }
    assertThat(state.isInterchangeable()).isEqualTo(interchangeable);
    String commands =
        state.undoCommands().stream()
            .map(c -> String.join(" ", c))
            .collect(Collectors.joining("/"));
    assertThat(state.canBeUndone() ? commands : "close").isEqualTo(undo);
  }
}
