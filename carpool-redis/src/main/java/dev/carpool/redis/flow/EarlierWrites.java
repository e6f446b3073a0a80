package dev.carpool.redis.flow;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.Commands;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The writes that a reconnecting connection made on sockets that are gone. WAIT on its present
 * socket does not count them, until that has made a write which the server propagated.
 */
public final class EarlierWrites {
  private static final List<byte[]> INFO = List.of("INFO".getBytes(US_ASCII));
  private static final Pattern UPTIME = Pattern.compile("(?m)^uptime_in_seconds:(\\d{1,12})");
  private static final Pattern PROMOTED = Pattern.compile("(?m)^second_repl_offset:\\d");
  private static final Pattern CONDITION = Pattern.compile("(?i)NX|XX|IF.*|NOMKSTREAM|IDMP.*");

  private final LongSupplier clock;
  private volatile boolean writtenHere;
  private volatile boolean uncounted;
  // A WAIT has said all that can be said of them, so the next write's WAIT is about that write.
  private volatile boolean reported;
  private volatile boolean elsewhere;
  private volatile long lastHeard;

  /** Starts with none. */
  public EarlierWrites(LongSupplier clock) {
    this.clock = clock;
  }

  /** Tells whether the answer of the present socket's WAIT may be too high. */
  public boolean areUncounted() {
    return uncounted;
  }

  /** Takes a command that may write, as it is sent. */
  public void onWriteSent() {
    if (!writtenHere) {
      writtenHere = true;
    }
    if (reported) {
      reported = false;
      uncounted = false;
    }
  }

  /** Takes a command outside MULTI whose reply was no error. */
  public void onSucceeded(Arguments command) {
    if (uncounted && alwaysPropagates(command)) {
      uncounted = false;
    }
  }

  /** Takes the loss of the present socket, which had been silent for this many nanoseconds. */
  public void onLost(long silence) {
    if (writtenHere) {
      writtenHere = false;
      reported = false;
      if (!uncounted) {
        lastHeard = clock.getAsLong() - silence;
        elsewhere = false;
        uncounted = true;
      }
    }
  }

  /** Takes the news that the present socket leads to another address than the last. */
  public void onMoved() {
    elsewhere = true;
  }

  /**
   * Returns the most that the WAIT may answer. That is nothing, unless the server shows that it is
   * the one that took the writes, and how far its replicas are.
   */
  public CompletionStage<Reply> count(ReplicaWait wait, ControlConnection server) {
    return server
        .ask(INFO)
        .thenCompose(info ->
            isSameServer(String.valueOf(info.text()))
                ? wait.byOffsets(server)
                : completedFuture(Reply.NIL))
        .handle((counted, failure) -> {
          boolean known = failure == null && !counted.equals(Reply.NIL);
          reported = !known || wait.isMetBy(counted);
          return known ? counted : wait.none();
        });
  }

  /** Nothing says when a promoted server was promoted, so it may never have had the writes. */
  private boolean isSameServer(String info) {
    Matcher uptime = UPTIME.matcher(info);
    return !elsewhere
        && !PROMOTED.matcher(info).find()
        && uptime.find()
        && Nanos.ofMillis(1000 * (Long.parseLong(uptime.group(1)) - 1))
            >= clock.getAsLong() - lastHeard;
  }

  /** Most writes do nothing in some cases, as DEL of a missing key does. */
  private static boolean alwaysPropagates(Arguments command) {
    return switch (Commands.name(command)) {
      case "SETEX", "PSETEX", "MSET", "GETSET", "APPEND", "LPUSH", "RPUSH", "HSET", "HMSET" -> true;
      case "INCR", "INCRBY", "INCRBYFLOAT", "DECR", "DECRBY", "HINCRBY", "HINCRBYFLOAT" -> true;
      case "SET", "XADD" ->
          IntStream.range(2, command.size())
              .noneMatch(i -> CONDITION.matcher(new String(command.get(i), US_ASCII)).matches());
      default -> false;
    };
  }
}
