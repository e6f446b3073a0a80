package dev.carpool.spring.internal;

import dev.carpool.redis.CommandCatalog;
import java.util.List;

/** The module commands and renamed ones that the application has declared, in upper case. */
public record DeclaredCommands(List<String> reads, List<String> writes) {
  /** No declarations. */
  public static final DeclaredCommands NONE = new DeclaredCommands(List.of(), List.of());

  /** Checks each name as a client would when it starts. */
  public DeclaredCommands {
    reads = reads.stream().map(CommandCatalog::declarable).toList();
    writes = writes.stream().map(CommandCatalog::declarable).toList();
    for (String name : reads) {
      if (writes.contains(name)) {
        throw new IllegalArgumentException(name + " is declared both as a read and as a write");
      }
    }
  }

  public DeclaredCommands withReads(String... names) {
    return new DeclaredCommands(List.of(names), writes);
  }

  public DeclaredCommands withWrites(String... names) {
    return new DeclaredCommands(reads, List.of(names));
  }

  public String[] readNames() {
    return reads.toArray(String[]::new);
  }

  public String[] writeNames() {
    return writes.toArray(String[]::new);
  }
}
