package dev.carpool.redis.flow;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Decides which of a lost connection's unanswered commands are sent again, in their order. */
public final class Replay {
  // By name, or by name and subcommand: they change nothing, or only the connection.
  private static final Pattern HARMLESS =
      Pattern.compile(
          """
          (AUTH|HELLO|READONLY|READWRITE|RESET|INFO|ROLE|LASTSAVE|COMMAND|PUBSUB) .*
          |CLIENT (SETNAME|SETINFO|GETNAME|GETREDIR|TRACKING|TRACKINGINFO|NO-EVICT|NO-TOUCH)
          |ACL (CAT|DRYRUN|GENPASS|GETUSER|LIST|USERS|WHOAMI)
          |CLUSTER (INFO|KEYSLOT|LINKS|MYID|MYSHARDID|NODES|REPLICAS|SHARDS|SLAVES|SLOTS)
          |CLUSTER (COUNTKEYSINSLOT|GETKEYSINSLOT|COUNT-FAILURE-REPORTS|SLOT-STATS)
          |(CONFIG|SLOWLOG|COMMANDLOG|HOTKEYS) (GET|LEN)
          |(FUNCTION|MODULE) (LIST|DUMP|STATS)
          |(MEMORY|LATENCY) (DOCTOR|STATS|MALLOC-STATS|LATEST|HISTORY|HISTOGRAM|GRAPH)
          |SCRIPT LOAD
          |SENTINEL (MASTERS?|REPLICAS|SLAVES|SENTINELS|GET-MASTER-ADDR-BY-NAME|MYID)
          |FT[.](SEARCH|AGGREGATE|HYBRID|INFO|EXPLAIN|_LIST|TAGVALS|SPELLCHECK) .*
          |FT[.](SUGGET|SUGLEN|SYNDUMP|DICTDUMP|PROFILE) .*
          |TS[.](M?GET|M?RANGE|M?REVRANGE|INFO|QUERYINDEX|READ) .*
          |TDIGEST[.](INFO|MIN|MAX|QUANTILE|CDF|TRIMMED_MEAN|(BY)?(REV)?RANK) .*
          """
              .replace("\n", ""),
          Pattern.DOTALL);

  /** What the connection knows of an unanswered command, beside its words. */
  public enum Standing {
    /** Its caller waits, and can take another reply. */
    AWAITED,
    /** It cannot be sent again, whatever it is. */
    GIVEN_UP,
    /** It has not run, since it is part of a transaction that is to begin again. */
    NOT_RUN
  }

  /**
   * An unanswered command.
   *
   * @param command under its original name
   * @param caller the thread that issued it, whose commands must take effect in their order
   */
  public record Lost(Arguments command, CommandTrait trait, long caller, Standing standing) {}

  private Replay() {}

  /**
   * Tells whether the command may run twice. XREADGROUP may: a consumer that got an error would
   * stop, and the entries of a lost reply stay pending either way.
   */
  public static boolean isRepeatable(Arguments command, CommandTrait trait) {
    return switch (trait) {
      case READ, WAIT, IDENTITY, SELECT, UNWATCH, SUBSCRIPTION -> true;
      case MULTI, EXEC, DISCARD, WATCH, ASKING, STREAM -> false;
      default ->
          Commands.isStreamRead(command)
              || (trait != CommandTrait.WRITE
                  && HARMLESS.matcher(word(command, 0) + " " + word(command, 1)).matches());
    };
  }

  /**
   * Returns, for each command, whether to send it again. A repeatable one is not, if it could see a
   * write that its caller issued after it, or if it followed a SELECT that is not sent again.
   */
  public static boolean[] plan(List<Lost> lost) {
    boolean[] again = new boolean[lost.size()];
    Map<Long, LaterWrites> writesByCaller = new HashMap<>();
    for (int i = again.length - 1; i >= 0; i--) {
      Lost one = lost.get(i);
      if (one.standing() == Standing.NOT_RUN) {
        again[i] = true;
      } else if (isRepeatable(one.command(), one.trait())) {
        LaterWrites later = writesByCaller.get(one.caller());
        again[i] = one.standing() == Standing.AWAITED && (later == null || !later.affect(one));
      } else if (one.trait().mayWrite() && one.trait() != CommandTrait.EXEC) {
        writesByCaller.computeIfAbsent(one.caller(), _ -> new LaterWrites()).add(one);
      }
    }
    for (int i = 0; i < again.length; i++) {
      if (!again[i] && lost.get(i).trait() == CommandTrait.SELECT) {
        Arrays.fill(again, i, again.length, false);
        break;
      }
    }
    return again;
  }

  private static String word(Arguments command, int index) {
    byte[] part = index < command.size() ? command.get(index) : new byte[0];
    return new String(part, 0, Math.min(part.length, 64), ISO_8859_1).toUpperCase(Locale.ROOT);
  }

  /** Any argument may be a key, so two commands are independent only if they share none. */
  private static final class LaterWrites {
    private final Set<Integer> arguments = new HashSet<>();
    private boolean anyKey;

    void add(Lost write) {
      Arguments command = write.command();
      if (Commands.name(command).endsWith("PUBLISH")) {
        return;
      }
      // A script or a flush may touch keys that it does not name.
      anyKey |= write.trait() != CommandTrait.WRITE && write.trait() != CommandTrait.BLOCKING;
      for (int i = 1; i < command.size(); i++) {
        arguments.add(Arrays.hashCode(command.get(i)));
      }
    }

    boolean affect(Lost read) {
      Arguments command = read.command();
      String name = Commands.name(command);
      if (Commands.isStreamRead(command)
          || read.trait() == CommandTrait.SELECT
          || read.trait() == CommandTrait.STICKY
          || Set.of("PING", "ECHO", "TIME").contains(name)) {
        return false;
      }
      if (anyKey || (!arguments.isEmpty() && Commands.firstKey(command) == null)) {
        return true;
      }
      for (int i = 1; i < command.size(); i++) {
        if (arguments.contains(Arrays.hashCode(command.get(i)))) {
          return true;
        }
      }
      return false;
    }
  }
}
