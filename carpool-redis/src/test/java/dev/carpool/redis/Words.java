package dev.carpool.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.stream.Stream;

/** A command, written as one line. */
public record Words(List<byte[]> parts) implements Arguments {
  public static Words command(String line) {
    return new Words(Stream.of(line.split("[ |]", -1)).map(word -> word.getBytes(UTF_8)).toList());
  }

  @Override
  public int size() {
    return parts.size();
  }

  @Override
  public byte[] get(int index) {
    return parts.get(index);
  }
}
