package dev.carpool.redis.flow;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.Commands;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a write may share a connection with. A read that loses its reply can be repeated,
 * and a write cannot, so this depends on what could cost it that reply; the server is asked.
 */
public final class WriteSharing {
  private static final long ASK_AGAIN_AFTER = Nanos.ofMillis(30_000);
  private static final List<byte[]> QUESTION =
      Stream.of("CONFIG", "GET", "client-output-buffer-limit")
          .map(word -> word.getBytes(US_ASCII))
          .toList();

  /** What may travel with a write. */
  public enum Company {
    /** Reads too, behind the writes. */
    ANY,
    /** Only writes: a large reply may make the server drop all that it has not yet sent. */
    WRITES,
    /** Nothing: a proxy answers in order, so one silent shard would hold back the others. */
    NONE
  }

  private final ControlConnection.Connector server;
  private final LongSupplier clock;
  private final AtomicLong askAt = new AtomicLong(Long.MIN_VALUE);
  private volatile Company company = Company.WRITES;
  // Until the server has answered, it may have an output buffer limit.
  private volatile boolean limitsOutput = true;

  /** Asks nothing until a write has to wait for a connection. */
  public WriteSharing(ControlConnection.Connector server, LongSupplier clock) {
    this.server = server;
    this.clock = clock;
  }

  /** Returns what may travel with a write, as far as is known. */
  public Company company() {
    return company;
  }

  /** As {@link #company()}, for a write whose own reply may be the one that passes the limit. */
  public Company company(Arguments write) {
    return limitsOutput && mayReturnData(write) ? Company.NONE : company;
  }

  private static boolean mayReturnData(Arguments write) {
    return switch (Commands.name(write)) {
      case "EVAL", "EVALSHA", "FCALL", "GETDEL", "GETEX", "GETSET", "HGETDEL", "HGETEX" -> true;
      case "LPOP", "RPOP", "LMPOP", "LMOVE", "LMOVEM", "RPOPLPUSH", "SPOP" -> true;
      case "ZMPOP", "ZPOPMAX", "ZPOPMIN", "GEORADIUS", "GEORADIUSBYMEMBER" -> true;
      case "XREADGROUP", "XCLAIM", "XAUTOCLAIM" -> true;
      case "SET" -> !Replication.isCertain(write, true); // It may have GET.
      default -> !Commands.isBuiltIn(write);
    };
  }

  /** Says that a write waits to share a connection. Starts the question if it is due. */
  public void onWaitingWrite(long now) {
    long due = askAt.get();
    if (now >= due && askAt.compareAndSet(due, now + ASK_AGAIN_AFTER)) {
      var _ =
          CompletableFuture.completedFuture(server)
              .thenCompose(ControlConnection.Connector::connect)
              .thenCompose(connection ->
                  connection.ask(QUESTION).whenComplete((reply, _) -> hear(connection, reply)));
    }
  }

  /** Says that a connection with writes on it was lost. Reads keep away until the next answer. */
  public void onWritesLost() {
    if (company == Company.ANY) {
      company = Company.WRITES;
      askAt.set(clock.getAsLong() + ASK_AGAIN_AFTER);
    }
  }

  /** Twemproxy closes the connection, and other proxies call the command unsupported. */
  private void hear(ControlConnection connection, @Nullable Reply reply) {
    connection.close();
    String error = reply == null ? null : reply.error();
    if (reply == null || (error != null && error.contains("unsupported command"))) {
      company = Company.NONE;
    } else if (error == null) {
      boolean unlimited = String.valueOf(reply.item(1).text()).startsWith("normal 0 0 ");
      company = unlimited ? Company.ANY : Company.WRITES;
      limitsOutput = !unlimited && reply.item(1).text() != null;
    } else {
      company = Company.WRITES;
      if (ErrorReply.of(error) != ErrorReply.BUSY) {
        askAt.set(Nanos.NEVER);
        limitsOutput = false; // Which is the default, and hosted servers hide it.
      }
    }
  }
}
