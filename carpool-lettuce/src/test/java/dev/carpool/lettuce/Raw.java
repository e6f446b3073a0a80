package dev.carpool.lettuce;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.RedisFuture;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import java.util.List;

/** A command that Lettuce has no method for. */
record Raw(String name) implements ProtocolKeyword {
  /** Sends the words of the line. A reply that is no array comes as a list of one. */
  static RedisFuture<List<Object>> send(StatefulRedisConnection<String, String> on, String line) {
    List<String> words = List.of(line.split(" "));
    CommandArgs<String, String> arguments = new CommandArgs<>(StringCodec.UTF8);
    words.stream().skip(1).forEach(arguments::add);
    return on.async()
        .dispatch(new Raw(words.getFirst()), new NestedMultiOutput<>(StringCodec.UTF8), arguments);
  }

  @Override
  public byte[] getBytes() {
    return name.getBytes(US_ASCII);
  }

  @Override
  public String toString() {
    return name;
  }
}
