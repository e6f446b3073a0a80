package dev.carpool.bench.objects;

import java.util.function.Consumer;

/** A full pool under measurement. It lives as long as its JVM. */
@FunctionalInterface
interface Subject {
  /** Borrows an object, gives it to the user and returns it. */
  void cycle(Consumer<Object> user) throws Exception;
}
