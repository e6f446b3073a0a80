package dev.carpool.redis;

/** What a command does to the connection that carries it, and so which connections may. */
public enum CommandTrait {
  /** Quick, stateless and harmless to repeat. */
  READ,
  /** Quick and stateless; a replica refuses it. */
  WRITE,
  /** Quick and stateless, and may change data: script calls, PUBLISH, data-type modules. */
  MAYBE_WRITE,
  /** Stateless, but administrative or slow to answer. */
  EXCLUSIVE,
  /** Stateless, and may hold its connection for {@link Commands#blockMillis}. */
  BLOCKING,
  /** WAIT and WAITAOF: blocking, and about the writes of their own connection only. */
  WAIT,
  /** Changes nothing, but its answer is about this very connection, as CLIENT ID's is. */
  IDENTITY,
  /** Starts a transaction. */
  MULTI,
  /** Commits a transaction. */
  EXEC,
  /** Drops a transaction. */
  DISCARD,
  /** Watches keys. */
  WATCH,
  /** Stops watching keys. */
  UNWATCH,
  /** Changes the database. */
  SELECT,
  /** Changes how the next command is served. */
  ASKING,
  /** Changes the connection in a way that is not undone: AUTH, HELLO, CLIENT SETNAME and so on. */
  STICKY,
  /** Starts or ends subscriptions. Replies no longer match commands one to one. */
  SUBSCRIPTION,
  /** MONITOR, CLIENT REPLY and the like. Replies no longer match commands one to one. */
  STREAM,
  /** Not known here, so it may do anything. */
  UNKNOWN;

  /** Tells whether the command may travel on any connection, among other callers' commands. */
  public boolean isShareable() {
    return this == READ || this == WRITE || this == MAYBE_WRITE;
  }

  /** Tells whether the command may change data. */
  public boolean mayWrite() {
    return switch (this) {
      case WRITE, MAYBE_WRITE, EXCLUSIVE, BLOCKING, EXEC, UNKNOWN -> true;
      default -> false;
    };
  }

  /** Tells whether replies stop matching commands one to one once the command is sent. */
  public boolean startsStream() {
    return this == SUBSCRIPTION || this == STREAM;
  }
}
