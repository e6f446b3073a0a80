package dev.carpool.redis;

/** A command as it goes to the server: its name at index 0, then its arguments. */
public interface Arguments {
  /** Returns the number of parts, the name included. */
  int size();

  /** Returns one part, which the caller must not change. */
  byte[] get(int index);
}
