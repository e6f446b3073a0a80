package dev.carpool.bench.load;

/** How many threads of each kind call the client at once. */
public record Callers(int platform, int virtual) {

  public int count() {
    return platform + virtual;
  }
}
