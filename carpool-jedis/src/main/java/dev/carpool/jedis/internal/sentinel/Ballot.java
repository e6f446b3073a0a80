package dev.carpool.jedis.internal.sentinel;

import static java.util.Comparator.comparingLong;

import dev.carpool.jedis.internal.node.Role;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;

/**
 * Decides between Sentinels that disagree. The latest epoch wins, as among the Sentinels
 * themselves, since the one that ran a failover knows seconds before the rest. Then votes count.
 * Neither makes a primary of a server that says it is a replica.
 */
final class Ballot {
  /**
   * A server that is named as the primary, with the highest epoch that it is named in.
   *
   * @param guessed it was taken at the start for want of a working primary, perhaps before every
   *     Sentinel had answered, so its rank does not protect it
   */
  record Candidate(HostAndPort address, long epoch, int votes, boolean guessed) {
    Candidate withGuessed(boolean isGuess) {
      return new Candidate(address, epoch, votes, isGuess);
    }
  }

  private static final Comparator<Candidate> RANK =
      comparingLong(Candidate::epoch).thenComparingInt(Candidate::votes).reversed();

  private final List<Candidate> ranked;
  private final int sentinels;
  private final Function<HostAndPort, Role> roles;

  /**
   * Counts the reports.
   *
   * @param sentinels how many there are, silent ones included
   * @param roles asks a server; it is used only when the answer matters
   */
  Ballot(Collection<Report> reports, int sentinels, Function<HostAndPort, Role> roles) {
    Map<HostAndPort, Candidate> named = new HashMap<>();
    for (Report report : reports) {
      named.merge(
          report.primary(),
          new Candidate(report.primary(), report.epoch(), 1, false),
          (a, b) -> new Candidate(a.address, Math.max(a.epoch, b.epoch), a.votes + b.votes, false));
    }
    this.ranked = named.values().stream().sorted(RANK).toList();
    this.sentinels = sentinels;
    this.roles = roles;
  }

  /** Returns the primary to start with, which may be down. There must be a report. */
  Candidate first() {
    Candidate silent = null;
    for (Candidate candidate : ranked) {
      if (silent == null || candidate.epoch == silent.epoch || hasMajority(candidate)) {
        Role role = roles.apply(candidate.address);
        if (role == Role.PRIMARY) {
          return candidate;
        }
        if (role == Role.UNKNOWN && silent == null) {
          silent = candidate;
        }
      }
    }
    return (silent != null ? silent : ranked.get(0)).withGuessed(true);
  }

  /** Returns the primary from now on, given the one so far and the one that a report has named. */
  Candidate after(Candidate incumbent, HostAndPort proposed) {
    Candidate named = find(incumbent.address);
    // If the Sentinels that knew of it have fallen silent, its epoch still stands.
    Candidate present =
        named != null
            ? named.withGuessed(incumbent.guessed)
            : new Candidate(incumbent.address, incumbent.epoch, 0, incumbent.guessed);
    Candidate rival = find(proposed);
    if (rival == null
        || rival.equals(named)
        || (named != null && !incumbent.guessed && RANK.compare(rival, named) >= 0)) {
      return present;
    }
    return unseats(rival, present) ? rival : present;
  }

  private boolean unseats(Candidate rival, Candidate present) {
    Role role = roles.apply(rival.address);
    if (rival.epoch > present.epoch) {
      // One Sentinel's word does not replace a working primary with a silent one.
      return role == Role.PRIMARY
          || (role == Role.UNKNOWN
              && (hasMajority(rival) || roles.apply(present.address) != Role.PRIMARY));
    }
    if (role != Role.PRIMARY) {
      return false;
    }
    // No failover leads there, so either its Sentinels are wrong, or they were set up anew.
    if (hasMajority(rival) && rival.epoch == present.epoch) {
      return true;
    }
    Role presentRole = roles.apply(present.address);
    return presentRole == Role.REPLICA || (hasMajority(rival) && presentRole == Role.UNKNOWN);
  }

  private boolean hasMajority(Candidate candidate) {
    return 2 * candidate.votes > sentinels;
  }

  private @Nullable Candidate find(HostAndPort address) {
    return ranked.stream().filter(named -> named.address.equals(address)).findAny().orElse(null);
  }
}
