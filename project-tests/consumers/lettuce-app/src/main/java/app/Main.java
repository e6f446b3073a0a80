package app;

import dev.carpool.lettuce.LettuceCarpool;

/** Writes a key through Carpool and prints what it reads back. */
public class Main {
  public static void main(String[] args) {
    try (var pool = LettuceCarpool.of(args[0]).pool();
        var lease = pool.borrow()) {
      lease.get().sync().set("greeting", "hello from lettuce-app");
      System.out.println(lease.get().sync().get("greeting"));
    }
  }
}
