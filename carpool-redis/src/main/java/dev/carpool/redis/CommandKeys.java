package dev.carpool.redis;

import java.util.ArrayList;
import java.util.List;

/** Finds the keys of data commands. Other commands' arguments may be secret, and are left alone. */
final class CommandKeys {
  private static final int NONE = Integer.MAX_VALUE;

  private CommandKeys() {}

  /** See {@link Commands#routingKeys}. */
  static List<byte[]> leading(Arguments command, int limit) {
    String name = Commands.word(command, 0);
    int step =
        switch (name) {
          case "MGET", "DEL", "UNLINK", "EXISTS", "TOUCH" -> 1;
          case "MSET" -> 2;
          default -> command.size();
        };
    List<byte[]> keys = new ArrayList<>();
    for (int i = firstIndex(name, command); i < command.size() && keys.size() < limit; i += step) {
      keys.add(command.get(i));
    }
    return keys;
  }

  private static int firstIndex(String name, Arguments command) {
    CommandTrait trait = Commands.classify(command);
    if (!trait.isShareable() && trait != CommandTrait.BLOCKING && trait != CommandTrait.WATCH) {
      return NONE;
    }
    return switch (name) {
      case "CLUSTERSCAN", "DBSIZE", "ECHO", "KEYS", "LOLWUT", "PING", "PUBLISH" -> NONE;
      case "RANDOMKEY", "SCAN", "SCRIPT", "SPUBLISH", "TIME" -> NONE;
      case "BITOP", "MEMORY", "OBJECT", "XGROUP", "XINFO" -> 2;
      case "LMPOP", "MSETEX", "SDIFFCARD", "SINTERCARD", "SUNIONCARD" -> 2;
      case "ZDIFF", "ZINTER", "ZINTERCARD", "ZMPOP", "ZUNION" -> 2;
      case "BLMPOP", "BZMPOP" -> 3;
      case "EVAL", "EVALSHA", "EVAL_RO", "EVALSHA_RO", "FCALL", "FCALL_RO" ->
          Commands.word(command, 2).equals("0") ? NONE : 3;
      case "XREAD", "XREADGROUP" -> afterStreams(command);
      default -> 1;
    };
  }

  private static int afterStreams(Arguments command) {
    int index = 1;
    while (index < command.size() && !Commands.word(command, index).equals("STREAMS")) {
      index += Commands.word(command, index).equals("GROUP") ? 3 : 1;
    }
    return index + 1;
  }
}
