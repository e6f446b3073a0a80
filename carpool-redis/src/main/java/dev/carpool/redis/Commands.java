package dev.carpool.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Classifies commands by their bytes, since the drivers' own flags miss raw commands. */
public final class Commands {
  /** What {@link #blockMillis} returns for a command that asks to block for ever. */
  public static final long FOREVER = Long.MAX_VALUE;

  // Longer than any keyword or number that is looked at, so that no large value is copied.
  private static final int LONGEST_WORD = 64;

  private static final Set<String> MODULE_READS =
      Set.of(
          """
          JSON.GET JSON.MGET JSON.TYPE JSON.STRLEN JSON.ARRLEN JSON.ARRINDEX JSON.OBJKEYS
          JSON.OBJLEN JSON.RESP BF.EXISTS BF.MEXISTS BF.CARD BF.INFO CF.EXISTS CF.MEXISTS CF.COUNT
          CF.INFO CMS.QUERY CMS.INFO TOPK.QUERY TOPK.COUNT TOPK.LIST TOPK.INFO\
          """
              .split("\\s+", -1));

  private Commands() {}

  /** Returns the command's trait. */
  public static CommandTrait classify(Arguments command) {
    CommandTable.Entry entry = CommandTable.find(command.get(0));
    return entry == null ? ofModule(command) : classify(command, entry);
  }

  static CommandTrait classify(Arguments command, CommandTable.Entry entry) {
    return switch (entry.name) {
      case "XREAD", "XREADGROUP" -> blockOption(command) < 0 ? entry.trait : CommandTrait.BLOCKING;
      case "MEMORY" -> word(command, 1).equals("USAGE") ? CommandTrait.READ : entry.trait;
      case "SCRIPT" ->
          switch (word(command, 1)) {
            case "EXISTS" -> CommandTrait.READ;
            case "LOAD" -> CommandTrait.MAYBE_WRITE;
            case "DEBUG" -> CommandTrait.STREAM;
            default -> entry.trait;
          };
      case "CLIENT" ->
          switch (word(command, 1)) {
            case "REPLY" -> CommandTrait.STREAM;
            case "ID", "INFO", "LIST" -> CommandTrait.IDENTITY;
            case "GETNAME", "GETREDIR", "TRACKINGINFO", "PAUSE", "UNPAUSE", "UNBLOCK", "HELP" ->
                CommandTrait.EXCLUSIVE;
            default -> entry.trait;
          };
      default -> entry.trait;
    };
  }

  /**
   * Returns how long the command asks the server to hold its reply, or {@link #FOREVER}. That is 0
   * for a command that does not block, and for a timeout that the server will refuse.
   */
  public static long blockMillis(Arguments command) {
    int last = command.size() - 1;
    return switch (word(command, 0)) {
      case "BLPOP", "BRPOP", "BRPOPLPUSH", "BZPOPMAX", "BZPOPMIN" -> millis(command, last, 1000);
      case "BLMOVE", "BLMOVEM" -> millis(command, 5, 1000);
      case "BLMPOP", "BZMPOP" -> millis(command, 1, 1000);
      case "WAIT", "WAITAOF" -> millis(command, last, 1);
      case "XREAD", "XREADGROUP" -> millis(command, blockOption(command), 1);
      case "TS.READ" -> millis(command, seriesBlockOption(command), 1);
      default -> 0;
    };
  }

  /** Tells whether the command is XREAD or XREADGROUP, with or without BLOCK. */
  public static boolean isStreamRead(Arguments command) {
    String name = word(command, 0);
    return name.equals("XREAD") || name.equals("XREADGROUP");
  }

  /**
   * Tells whether a command with this trait may change what a replica copies. Unlike {@link
   * CommandTrait#mayWrite}, it is false for INFO, a search or an XREAD that blocks.
   */
  public static boolean changesData(Arguments command, CommandTrait trait) {
    if (trait != CommandTrait.EXCLUSIVE && trait != CommandTrait.BLOCKING) {
      return trait.mayWrite();
    }
    return switch (word(command, 0)) {
      case "ACL", "CLIENT", "COMMAND", "COMMANDLOG", "CONFIG", "INFO", "LASTSAVE" -> false;
      case "LATENCY", "MEMORY", "PUBSUB", "ROLE", "SENTINEL", "SLOWLOG", "XREAD" -> false;
      case "FT.AGGREGATE", "FT.CURSOR", "FT.HYBRID", "FT.INFO", "FT.SEARCH", "FT.SUGGET" -> false;
      case "TS.GET", "TS.INFO", "TS.MGET", "TS.MRANGE", "TS.MREVRANGE", "TS.QUERYINDEX" -> false;
      case "TS.RANGE", "TS.READ", "TS.REVRANGE" -> false;
      default -> true;
    };
  }

  /** Tells whether the command waits for data and takes it, so that a lost reply loses the data. */
  public static boolean takesData(Arguments command) {
    CommandTable.Entry entry = CommandTable.find(command.get(0));
    return entry != null
        && (entry.trait == CommandTrait.BLOCKING || entry.name.equals("XREADGROUP"));
  }

  /**
   * Tells whether a server may answer other connections while it works on the command: on another
   * thread, or on other shards behind a proxy. That may hold for any module's command.
   */
  public static boolean mayRunInBackground(Arguments command) {
    CommandTable.Entry entry = CommandTable.find(command.get(0));
    return entry == null
        || switch (entry.name) {
          case "VSIM", "VADD", "KEYS" -> true;
          case "INFO", "ROLE", "CONFIG", "COMMAND", "PUBSUB", "LASTSAVE" -> false;
          default -> classify(command, entry) == CommandTrait.EXCLUSIVE;
        };
  }

  /** Returns the command's first key, or null if it has none or is not known. */
  public static byte @Nullable [] firstKey(Arguments command) {
    List<byte[]> keys = CommandKeys.leading(command, 1);
    return keys.isEmpty() ? null : keys.get(0);
  }

  /**
   * Returns the keys by which a sharding proxy routes the command, up to a limit: all those of a
   * command that it splits, and the first of any other.
   */
  public static List<byte[]> routingKeys(Arguments command, int limit) {
    return CommandKeys.leading(command, limit);
  }

  /** Tells whether it is a command of Redis itself, and no module's. */
  public static boolean isBuiltIn(Arguments command) {
    return CommandTable.find(command.get(0)) != null;
  }

  /** Returns the command's name in upper case if it is known, so never a user's data. */
  public static String name(Arguments command) {
    CommandTable.Entry entry = CommandTable.find(command.get(0));
    return entry == null ? "The command" : entry.name;
  }

  /** The modules that ship with Redis keep no connection state; search and series may block. */
  private static CommandTrait ofModule(Arguments command) {
    String name = word(command, 0);
    if (name.equals("TS.READ") && seriesBlockOption(command) >= 0) {
      return CommandTrait.BLOCKING;
    }
    if (MODULE_READS.contains(name)) {
      return CommandTrait.READ;
    }
    return switch (name.substring(0, name.indexOf('.') + 1)) {
      case "JSON.", "BF.", "CF.", "CMS.", "TOPK.", "TDIGEST." -> CommandTrait.MAYBE_WRITE;
      case "FT.", "TS." -> CommandTrait.EXCLUSIVE;
      default -> CommandTrait.UNKNOWN;
    };
  }

  /** Returns the index of the value of BLOCK in {@code TS.READ key from options}, or -1. */
  private static int seriesBlockOption(Arguments command) {
    for (int index = 3; index < command.size(); index++) {
      if (word(command, index).equals("BLOCK")) {
        return index + 1;
      }
    }
    return -1;
  }

  /** Returns the index of the value of BLOCK, or -1. As on the server, the last one counts. */
  private static int blockOption(Arguments command) {
    int found = -1;
    int index = 1;
    while (index < command.size()) {
      String option = word(command, index);
      if (option.equals("STREAMS")) {
        break;
      }
      if (option.equals("BLOCK")) {
        found = index + 1;
      }
      index += option.equals("GROUP") ? 3 : 1;
    }
    return found;
  }

  private static long millis(Arguments command, int index, int millisPerUnit) {
    try {
      double timeout = Double.parseDouble(word(command, index));
      return timeout == 0 ? FOREVER : Math.max(0, (long) Math.ceil(timeout * millisPerUnit));
    } catch (NumberFormatException refusedByServer) {
      return 0;
    }
  }

  /** Returns a part in upper case, or "" if it is absent or too long to be a keyword. */
  static String word(Arguments command, int index) {
    if (index < 0 || index >= command.size()) {
      return "";
    }
    byte[] part = command.get(index);
    return part.length > LONGEST_WORD ? "" : new String(part, ISO_8859_1).toUpperCase(Locale.ROOT);
  }
}
