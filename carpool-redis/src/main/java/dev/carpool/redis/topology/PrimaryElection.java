package dev.carpool.redis.topology;

import static java.util.Comparator.comparingLong;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Decides between Sentinels that disagree. The latest epoch wins, as among the Sentinels
 * themselves, since the one that ran a failover knows seconds before the rest. Then votes count.
 * Neither prefers a server that says it is a replica.
 */
final class PrimaryElection {
  /** Why the choice at the start was no working primary. Its rank then does not protect it. */
  enum Doubt {
    NONE,
    SILENT,
    REPLICA
  }

  /** A server that is named as the primary, with the highest epoch that it is named in. */
  record Candidate(Address address, long epoch, int votes, Doubt doubt) {
    Candidate with(Doubt now) {
      return new Candidate(address, epoch, votes, now);
    }
  }

  private static final Comparator<Candidate> RANK =
      comparingLong(Candidate::epoch).thenComparingInt(Candidate::votes).reversed();

  private final List<Candidate> ranked;
  private final int sentinels;
  private final Function<Address, CompletionStage<Role>> roles;

  /**
   * Counts the reports.
   *
   * @param sentinels how many there are, silent ones included
   * @param roles asks a server; it is used only when the answer matters
   */
  PrimaryElection(
      Collection<SentinelReport> reports,
      int sentinels,
      Function<Address, CompletionStage<Role>> roles) {
    Map<Address, Candidate> named = new HashMap<>();
    for (SentinelReport report : reports) {
      named.merge(
          report.primary(),
          new Candidate(report.primary(), report.epoch(), 1, Doubt.NONE),
          (a, b) ->
              new Candidate(a.address, Math.max(a.epoch, b.epoch), a.votes + b.votes, Doubt.NONE));
    }
    this.ranked = named.values().stream().sorted(RANK).toList();
    this.sentinels = sentinels;
    this.roles = roles;
  }

  /** Returns the primary to start with, which may be down. There must be a report. */
  CompletionStage<Candidate> first() {
    return firstFrom(0, null);
  }

  private CompletionStage<Candidate> firstFrom(int rank, @Nullable Candidate silent) {
    if (rank == ranked.size()) {
      return completedFuture(
          silent != null ? silent.with(Doubt.SILENT) : ranked.getFirst().with(Doubt.REPLICA));
    }
    Candidate candidate = ranked.get(rank);
    if (silent != null && candidate.epoch != silent.epoch && !hasMajority(candidate)) {
      return firstFrom(rank + 1, silent);
    }
    return roles
        .apply(candidate.address)
        .thenCompose(role ->
            role == Role.PRIMARY
                ? completedFuture(candidate)
                : firstFrom(rank + 1, silent == null && role == Role.UNKNOWN ? candidate : silent));
  }

  /**
   * Returns the primary from now on, given the one so far and the one that a report has named.
   *
   * @param changedItsMind whether that Sentinel has named the incumbent before, and so does not lag
   */
  CompletionStage<Candidate> after(Candidate incumbent, Address proposed, boolean changedItsMind) {
    Candidate named = find(incumbent.address);
    // If the Sentinels that knew of it have fallen silent, its epoch still stands.
    Candidate present =
        named != null
            ? named.with(incumbent.doubt)
            : new Candidate(incumbent.address, incumbent.epoch, 0, incumbent.doubt);
    Candidate rival = find(proposed);
    if (rival == null
        || rival.equals(named)
        || (named != null && incumbent.doubt == Doubt.NONE && RANK.compare(rival, named) >= 0)) {
      return completedFuture(present);
    }
    return roles
        .apply(rival.address)
        .thenCompose(role -> unseats(rival, role, present, changedItsMind && named == null))
        .thenApply(unseated -> unseated ? rival : present);
  }

  /** The present one is {@code abandoned} if those that named it now name another, or nothing. */
  private CompletionStage<Boolean> unseats(
      Candidate rival, Role role, Candidate present, boolean abandoned) {
    boolean majority = hasMajority(rival);
    if (rival.epoch > present.epoch && role != Role.REPLICA) {
      // One Sentinel's word does not replace a working primary with a silent one.
      return role == Role.PRIMARY || majority
          ? completedFuture(true)
          : roles.apply(present.address).thenApply(its -> its != Role.PRIMARY);
    }
    // No failover leads there, so either its Sentinels are wrong, or they were set up anew.
    if (majority && abandoned) {
      return completedFuture(
          role == Role.PRIMARY || (role == Role.UNKNOWN && rival.votes == sentinels));
    }
    if (role != Role.PRIMARY || (majority && rival.epoch == present.epoch)) {
      return completedFuture(role == Role.PRIMARY);
    }
    return roles
        .apply(present.address)
        .thenApply(its -> its == Role.REPLICA || (its == Role.UNKNOWN && (majority || abandoned)));
  }

  private boolean hasMajority(Candidate candidate) {
    return 2 * candidate.votes > sentinels;
  }

  private @Nullable Candidate find(Address address) {
    return ranked.stream().filter(named -> named.address.equals(address)).findAny().orElse(null);
  }
}
