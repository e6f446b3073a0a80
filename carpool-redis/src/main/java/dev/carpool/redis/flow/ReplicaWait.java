package dev.carpool.redis.flow;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.Commands;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One WAIT or WAITAOF that is put to several connections in turn, within its one timeout. The true
 * answer is the least of theirs.
 */
public final class ReplicaWait {
  private static final List<byte[]> ROLE = List.of(word("ROLE"));
  private static final long LONGEST_POLL_MILLIS = 100;

  private final String name;
  private final List<Long> wanted;
  private final boolean mayBlock;
  private final LongSupplier clock;
  private final long deadline;

  private ReplicaWait(String name, List<Long> numbers, boolean mayBlock, LongSupplier clock) {
    this.name = name;
    this.wanted = numbers.subList(0, numbers.size() - 1);
    this.mayBlock = mayBlock;
    this.clock = clock;
    long millis = numbers.getLast();
    long time = !mayBlock ? 0 : millis == 0 ? Nanos.NEVER : Nanos.ofMillis(millis);
    this.deadline = Nanos.plus(clock.getAsLong(), time);
  }

  /**
   * Starts the command's time, or returns null if the server will refuse its arguments.
   *
   * @param mayBlock false inside MULTI, where it answers at once
   */
  public static @Nullable ReplicaWait of(Arguments command, boolean mayBlock, LongSupplier clock) {
    String name = Commands.name(command);
    if (command.size() != (name.equals("WAIT") ? 3 : 4)) {
      return null;
    }
    List<Long> numbers = new ArrayList<>();
    try {
      for (int i = 1; i < command.size(); i++) {
        numbers.add(Long.parseLong(new String(command.get(i), US_ASCII)));
      }
    } catch (NumberFormatException _) {
      return null;
    }
    return numbers.getLast() < 0 ? null : new ReplicaWait(name, numbers, mayBlock, clock);
  }

  /** Returns when its time is up, or {@link Nanos#NEVER}. */
  public long deadline() {
    return deadline;
  }

  /** Returns the command for the next connection, with the time that is left. */
  public List<byte[]> next() {
    List<byte[]> command = new ArrayList<>(List.of(word(name)));
    wanted.forEach(count -> command.add(word(mayBlock ? count : 0)));
    command.add(word(deadline == Nanos.NEVER ? 0 : Math.max(1, millisLeft())));
    return command;
  }

  private long millisLeft() {
    return Math.ceilDiv(deadline - clock.getAsLong(), Nanos.ofMillis(1));
  }

  /** Returns the answer that is true of any write. */
  public Reply none() {
    return toReply(wanted.stream().map(_ -> 0L).toList());
  }

  /** Tells whether an answer has the counts that are wanted. */
  public boolean isMetBy(Reply answer) {
    List<Long> counts = counts(answer);
    return counts.size() == wanted.size()
        && IntStream.range(0, counts.size()).allMatch(i -> counts.get(i) >= wanted.get(i));
  }

  /** Returns the lesser of two answers, count by count. Neither may be an error. */
  public static Reply least(Reply one, Reply other) {
    List<Long> first = counts(one);
    List<Long> second = counts(other);
    return toReply(
        IntStream.range(0, first.size())
            .mapToObj(i -> Math.min(first.get(i), second.get(i)))
            .toList());
  }

  /** Returns the one count of WAIT's answer, or the two of WAITAOF's. */
  public static List<Long> counts(Reply answer) {
    List<Reply> parts = answer.items().isEmpty() ? List.of(answer) : answer.items();
    return parts.stream().map(ReplicaWait::number).toList();
  }

  private static Reply toReply(List<Long> counts) {
    List<Reply> parts = counts.stream().map(count -> Reply.ofText(count.toString())).toList();
    return parts.size() == 1 ? parts.getFirst() : Reply.ofItems(parts);
  }

  /**
   * Answers for every write that the server has taken so far, whichever connection made it, from
   * the offsets that ROLE shows. The answer is {@link Reply#NIL} if they are not to be had, as for
   * WAITAOF or for a user who may not send ROLE.
   */
  public CompletionStage<Reply> byOffsets(ControlConnection server) {
    return name.equals("WAIT")
        ? server.ask(ROLE).thenCompose(role -> poll(server, role, role.item(1), 1))
        : completedFuture(Reply.NIL);
  }

  private CompletionStage<Reply> poll(
      ControlConnection server, Reply role, Reply offset, long pauseMillis) {
    if (!"master".equals(role.item(0).text()) || offset.text() == null) {
      return completedFuture(Reply.NIL);
    }
    long count =
        role.item(2).items().stream()
            .filter(replica -> number(replica.item(2)) >= number(offset))
            .count();
    long left = millisLeft();
    if (count >= wanted.getFirst() || left <= 0) {
      return completedFuture(toReply(List.of(count)));
    }
    // A WAIT that cannot be met is the pause, and makes the server ask its replicas for offsets.
    long pause = Math.min(pauseMillis, left);
    return server
        .ask(List.of(word("WAIT"), word(Integer.MAX_VALUE), word(pause)))
        .thenCompose(paused -> paused.error() == null ? server.ask(ROLE) : completedFuture(paused))
        .thenCompose(
            again -> poll(server, again, offset, Math.min(2 * pause, LONGEST_POLL_MILLIS)));
  }

  private static long number(Reply reply) {
    return reply.text() == null ? 0 : Long.parseLong(reply.text());
  }

  private static byte[] word(Object text) {
    return text.toString().getBytes(US_ASCII);
  }
}
