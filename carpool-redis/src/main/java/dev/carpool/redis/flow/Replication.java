package dev.carpool.redis.flow;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.Commands;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What WAIT may assume about writes that were made on another connection. */
public final class Replication {
  private static final List<byte[]> INFO = List.of("INFO".getBytes(US_ASCII));
  private static final Pattern UPTIME = Pattern.compile("(?m)^uptime_in_seconds:(\\d{1,12})");
  private static final Pattern PROMOTED = Pattern.compile("(?m)^second_repl_offset:\\d");

  private Replication() {}

  /**
   * Asks whether the server has run as a primary since an instant, and so has what was written to
   * it then. Nothing says when a promoted server was promoted, so it may never have had the writes.
   */
  public static CompletionStage<Boolean> hasBeenPrimarySince(
      ControlConnection server, long instant, LongSupplier clock) {
    return server
        .ask(INFO)
        .thenApply(reply -> {
          String info = String.valueOf(reply.text());
          Matcher uptime = UPTIME.matcher(info);
          return !PROMOTED.matcher(info).find()
              && uptime.find()
              && Nanos.ofMillis(1000 * (Long.parseLong(uptime.group(1)) - 1))
                  >= clock.getAsLong() - instant;
        });
  }

  /**
   * Tells whether a command whose reply was no error certainly was replicated, so that WAIT on its
   * connection covers all that the server took before. Most writes do nothing in some cases, as DEL
   * of a missing key does. This allocates nothing.
   *
   * @param notNil whether the reply is known not to be nil, so that a condition was met
   */
  public static boolean isCertain(Arguments command, boolean notNil) {
    return switch (Commands.name(command)) {
      case "SETEX", "PSETEX", "MSET", "GETSET", "APPEND", "LPUSH", "RPUSH", "HSET", "HMSET" -> true;
      case "INCR", "INCRBY", "INCRBYFLOAT", "DECR", "DECRBY", "HINCRBY", "HINCRBYFLOAT" -> true;
      case "SET" -> isCertainSet(command, notNil);
      case "XADD" -> isCertainAdd(command, notNil);
      default -> false;
    };
  }

  /** With GET the reply says nothing of a condition, and EXAT may name a time that has passed. */
  private static boolean isCertainSet(Arguments set, boolean notNil) {
    for (int i = 3; i < set.size(); i++) {
      byte[] option = set.get(i);
      if (is(option, "EX") || is(option, "PX")) {
        i++;
      } else if (!is(option, "KEEPTTL") && !(notNil && (is(option, "NX") || is(option, "XX")))) {
        return false;
      }
    }
    return true;
  }

  private static boolean isCertainAdd(Arguments add, boolean notNil) {
    for (int i = 2; i < add.size(); i++) {
      byte[] word = add.get(i);
      if (is(word, "IDMP") || is(word, "IDMPAUTO") || (!notNil && is(word, "NOMKSTREAM"))) {
        return false;
      }
    }
    return true;
  }

  private static boolean is(byte[] word, String letters) {
    boolean same = word.length == letters.length();
    for (int i = 0; same && i < word.length; i++) {
      same = (word[i] & ~' ') == letters.charAt(i);
    }
    return same;
  }
}
