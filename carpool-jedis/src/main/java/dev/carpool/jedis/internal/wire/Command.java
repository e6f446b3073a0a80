package dev.carpool.jedis.internal.wire;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import dev.carpool.redis.flow.SharingRule;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.util.SafeEncoder;

/**
 * A classified and measured command. Measuring touches every argument, so a bad one fails its own
 * caller before it can get near a socket.
 */
public final class Command implements Arguments {
  private static final int FRAMING_PER_ARGUMENT = 8;

  private final CommandArguments arguments;
  private final CommandTrait trait;
  private final long bytes;

  // The original one, if the server knows the command under another.
  private byte[] name;

  /** Makes a command that is classified by the built-in table alone. */
  public Command(CommandArguments arguments) {
    this(arguments, null);
  }

  public Command(CommandArguments arguments, @Nullable CommandCatalog catalog) {
    this.arguments = arguments;
    this.name = arguments.get(0).getRaw();
    long sum = 0;
    for (int i = 0; i < arguments.size(); i++) {
      sum += get(i).length + FRAMING_PER_ARGUMENT;
    }
    this.bytes = sum;
    this.trait = catalog == null ? Commands.classify(this) : catalog.classify(this);
    if (catalog != null) {
      this.name = catalog.resolve(this).get(0);
    }
  }

  /** Makes a command of Carpool's own from its name and arguments. */
  public static Command of(List<String> words) {
    byte[] name = SafeEncoder.encode(words.get(0));
    return new Command(new CommandArguments(() -> name).addObjects(words.subList(1, words.size())));
  }

  /** As {@link #of}, for parts that need not be text. */
  public static Command ofBytes(List<byte[]> parts) {
    CommandArguments arguments = new CommandArguments(() -> parts.get(0));
    parts.subList(1, parts.size()).forEach(arguments::add);
    return new Command(arguments);
  }

  public CommandArguments arguments() {
    return arguments;
  }

  public CommandTrait trait() {
    return trait;
  }

  /** Returns the size on the wire, roughly. */
  public long bytes() {
    return bytes;
  }

  /** A large command travels alone: it would delay a batch, or get its socket closed. */
  public boolean isLarge() {
    return bytes > SharingRule.LARGE;
  }

  @Override
  public int size() {
    return arguments.size();
  }

  @Override
  public byte[] get(int index) {
    return index == 0 ? name : arguments.get(index).getRaw();
  }

  /** Returns the name alone: arguments may be secret. */
  @Override
  public String toString() {
    return Commands.name(this);
  }
}
