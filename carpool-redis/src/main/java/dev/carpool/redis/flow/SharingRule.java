package dev.carpool.redis.flow;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.Commands;

/**
 * Decides which {@linkplain dev.carpool.redis.CommandTrait#isShareable shareable} commands travel
 * alone, because others on their connection would wait for them or be cut off with them. One rule
 * serves one server and any thread. For a command that may share, it neither allocates nor writes.
 *
 * <p>A command's kind is its name and its number of arguments, since that is what a proxy accepts
 * or closes the connection for. Commands are given under their original names.
 */
public final class SharingRule {
  /** A request or a reply of more bytes is large. */
  public static final int LARGE = 64 * 1024;

  // Beyond this many, more arguments are more of the same.
  private static final int MOST_ARGUMENTS = 8;
  private static final int HASHED_KEY_BYTES = 128;

  /** Where a command may travel. */
  public enum Placement {
    /** Among other callers' commands. */
    SHARED,
    /** Alone where that is cheap: the server has not yet answered a command of its kind. */
    UNTRIED,
    /** On a connection that carries nothing else meanwhile. */
    ALONE
  }

  // Never holds a kind that always travels alone.
  private final Fingerprints answeredKinds = new Fingerprints();
  private final Fingerprints cutKinds = new Fingerprints();
  // Commands, by name and key, whose last reply was large or never came.
  private final Fingerprints heavyKeys = new Fingerprints();
  private volatile boolean anyHeavyKey;

  /** Places a command whose request has this size. */
  public Placement place(Arguments command, long bytes) {
    if (bytes > LARGE || (anyHeavyKey && heavyKeys.contains(nameAndKey(command)))) {
      return Placement.ALONE;
    }
    int kind = kind(command);
    if (answeredKinds.contains(kind)) {
      return Placement.SHARED;
    }
    return cutKinds.contains(kind) || isUnbounded(command) ? Placement.ALONE : Placement.UNTRIED;
  }

  /**
   * Notes a reply, an error too. It may be left out for a {@link Placement#SHARED} command whose
   * reply is not large.
   */
  public void onAnswered(Arguments command, long replyBytes) {
    if (replyBytes > LARGE) {
      markHeavy(command);
    } else if (anyHeavyKey) {
      heavyKeys.remove(nameAndKey(command));
    }
    int kind = kind(command);
    if (!answeredKinds.contains(kind) && !isUnbounded(command)) {
      answeredKinds.add(kind);
      cutKinds.remove(kind);
    }
  }

  /**
   * Notes a command that may be why its connection was closed or fell silent: the oldest without a
   * reply. Its kind travels alone until one is answered, and so does its key.
   */
  public void onCut(Arguments command) {
    int kind = kind(command);
    cutKinds.add(kind);
    answeredKinds.remove(kind);
    markHeavy(command);
  }

  private void markHeavy(Arguments command) {
    heavyKeys.add(nameAndKey(command));
    anyHeavyKey = true;
  }

  /** Its work is bounded by no one key, or the server answers others while it runs. */
  private static boolean isUnbounded(Arguments command) {
    return switch (Commands.name(command)) {
      case "KEYS", "SCAN", "CLUSTERSCAN", "RANDOMKEY", "DBSIZE", "LOLWUT" -> true;
      case "SORT", "SORT_RO", "LCS", "SDIFF", "SINTER", "SUNION" -> true;
      case "ZDIFF", "ZINTER", "ZUNION", "VSIM", "VADD" -> true;
      default -> false;
    };
  }

  /** A script without keys is a kind of its own, since a proxy cannot route it. */
  private static int kind(Arguments command) {
    int size = command.size();
    byte[] name = command.get(0);
    boolean keyless = size > 2 && isScript(name) && isZero(command.get(2));
    return mix(hashName(name) * 31 + (keyless ? 0 : Math.min(size, MOST_ARGUMENTS)));
  }

  private static boolean isScript(byte[] name) {
    return name.length >= 4 && (name[0] | ' ') == 'e' && (name[1] | ' ') == 'v';
  }

  private static boolean isZero(byte[] number) {
    return number.length == 1 && number[0] == '0';
  }

  private static int nameAndKey(Arguments command) {
    byte[] name = command.get(0);
    int hash = hashName(name);
    int index = isScript(name) && command.size() > 3 ? 3 : 1;
    if (index < command.size()) {
      byte[] key = command.get(index);
      for (int i = Math.max(0, key.length - HASHED_KEY_BYTES); i < key.length; i++) {
        hash = hash * 131 + key[i];
      }
    }
    return mix(hash);
  }

  private static int hashName(byte[] name) {
    int hash = 0;
    for (byte letter : name) {
      hash = hash * 131 + (letter | ' ');
    }
    return hash;
  }

  private static int mix(int hash) {
    return hash * 0x9E3779B1;
  }
}
