package dev.carpool.jedis.internal.wire;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import java.util.List;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.util.SafeEncoder;

/**
 * A classified and measured command. Measuring touches every argument, so a bad one fails its own
 * caller before it can get near a socket.
 */
public final class Command implements Arguments {
  private static final int FRAMING_PER_ARGUMENT = 8;
  private static final int LARGE = 64 * 1024;

  private final CommandArguments arguments;
  private final CommandTrait trait;
  private final long bytes;

  public Command(CommandArguments arguments) {
    this.arguments = arguments;
    long sum = 0;
    for (int i = 0; i < arguments.size(); i++) {
      sum += get(i).length + FRAMING_PER_ARGUMENT;
    }
    this.bytes = sum;
    this.trait = Commands.classify(this);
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
    return bytes > LARGE;
  }

  @Override
  public int size() {
    return arguments.size();
  }

  @Override
  public byte[] get(int index) {
    return arguments.get(index).getRaw();
  }

  /** Returns the name alone: arguments may be secret. */
  @Override
  public String toString() {
    return Commands.name(this);
  }
}
