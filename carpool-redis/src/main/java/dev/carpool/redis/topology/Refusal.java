package dev.carpool.redis.topology;

/** A server has answered, but not with what was asked for. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Takes the reason, worded to follow the server's address. */
  public Refusal(String reason) {
    super(reason, null, false, false);
  }
}
