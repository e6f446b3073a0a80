package dev.carpool.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/**
 * The commands that one client knows: the built-in ones, those that its user has declared, and the
 * module commands and renamed commands that its server has described. Safe for any thread.
 */
public final class CommandCatalog {
  // Bounds the memory that a program which sends arbitrary names can take.
  private static final int MOST_NAMES = 1024;
  private static final long ASK_AGAIN_AFTER = Nanos.ofMillis(60_000);

  private static final class Renamed implements Arguments {
    private final byte[] original;
    private final Arguments command;

    Renamed(byte[] original, Arguments command) {
      this.original = original;
      this.command = command;
    }

    @Override
    public int size() {
      return command.size();
    }

    @Override
    public byte[] get(int index) {
      return index == 0 ? original : command.get(index);
    }
  }

  private final LongSupplier clock;
  private final Map<String, CommandTrait> traits;
  private final Map<String, byte[]> originalNames = new ConcurrentHashMap<>();
  private final Map<String, Long> askedAt = new ConcurrentHashMap<>();

  /**
   * Makes a catalog in which the declared commands may share round trips.
   *
   * @param reads quick commands that change nothing, in any letter case
   * @param writes quick commands that may change data, and leave no state on the connection
   * @throws IllegalArgumentException as {@link #declarable} does, or for a name that is in both
   */
  public CommandCatalog(Collection<String> reads, Collection<String> writes, LongSupplier clock) {
    Map<String, CommandTrait> declared = new HashMap<>();
    reads.forEach(name -> declared.put(declarable(name), CommandTrait.READ));
    for (String name : writes) {
      if (declared.put(declarable(name), CommandTrait.MAYBE_WRITE) == CommandTrait.READ) {
        throw new IllegalArgumentException(
            declarable(name) + " is declared both as a read command and as a write command");
      }
    }
    this.traits = new ConcurrentHashMap<>(declared);
    this.clock = clock;
  }

  /**
   * Returns a name that a user has declared, in upper case and without stray spaces.
   *
   * @throws IllegalArgumentException if it is not one word, or is a command of Redis itself
   */
  public static String declarable(String typed) {
    String name = UrlText.trim(typed).toUpperCase(Locale.ROOT);
    if (!name.matches("[\\p{Graph}&&[^,]]{1,64}")) {
      throw new IllegalArgumentException(
          "A declared command must be one word of at most 64 ASCII characters, such as CL.THROTTLE");
    }
    if (CommandTable.find(name.getBytes(ISO_8859_1)) != null) {
      throw new IllegalArgumentException(
          name + " is a command of Redis itself; declare only module commands and renamed ones");
    }
    return name;
  }

  /** Returns the command's trait. For a built-in command it costs one look-up and no allocation. */
  public CommandTrait classify(Arguments command) {
    CommandTable.Entry entry = CommandTable.find(command.get(0));
    if (entry != null) {
      return Commands.classify(command, entry);
    }
    CommandTrait trait = Commands.classify(resolve(command));
    // The arguments say when it blocks, whatever was declared.
    return trait == CommandTrait.BLOCKING || traits.isEmpty()
        ? trait
        : traits.getOrDefault(Commands.word(command, 0), trait);
  }

  /** Returns the command under its original name, which is what {@link Commands} must be given. */
  public Arguments resolve(Arguments command) {
    byte[] original = originalNames.isEmpty() ? null : originalNames.get(Commands.word(command, 0));
    return original == null ? command : new Renamed(original, command);
  }

  /**
   * Asks the server about a command whose trait is {@link CommandTrait#UNKNOWN}, at most once a
   * minute for each name. It never blocks, and the stage never fails.
   */
  public CompletionStage<?> learn(Arguments command, ControlConnection.Connector server) {
    String name = Commands.word(command, 0);
    if (name.isEmpty() || !takeTurn(name)) {
      return CompletableFuture.completedFuture(null);
    }
    List<byte[]> question = List.of(bytes("COMMAND"), bytes("INFO"), bytes(name));
    return CompletableFuture.completedFuture(server)
        .thenCompose(ControlConnection.Connector::connect)
        .thenCompose(
            connection -> connection.ask(question).whenComplete((r, e) -> connection.close()))
        .handle((reply, failure) -> failure == null && record(name, reply.item(0)));
  }

  private boolean takeTurn(String name) {
    long now = clock.getAsLong();
    Long last = askedAt.get(name);
    return last == null
        ? askedAt.size() < MOST_NAMES && askedAt.putIfAbsent(name, now) == null
        : now - last >= ASK_AGAIN_AFTER && askedAt.replace(name, last, now);
  }

  /** The server describes a renamed command under its original name. */
  private boolean record(String name, Reply description) {
    String original = description.item(0).text();
    if (original != null && CommandTable.find(bytes(original)) != null) {
      originalNames.put(name, bytes(original));
      return true;
    }
    List<String> flags =
        description.item(2).items().stream().map(flag -> String.valueOf(flag.text())).toList();
    boolean stateless =
        (flags.contains("module") || flags.contains("readonly") || flags.contains("write"))
            && !flags.contains("admin")
            && !flags.contains("pubsub");
    if (stateless) {
      // No flag says whether a module holds the reply back, so only its user can let it share.
      traits.putIfAbsent(name, CommandTrait.EXCLUSIVE);
    }
    return stateless;
  }

  private static byte[] bytes(String word) {
    return word.getBytes(ISO_8859_1);
  }
}
