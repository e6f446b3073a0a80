package dev.carpool.jedis.internal.sentinel;

import static java.util.Comparator.comparingLong;

import dev.carpool.jedis.internal.node.Role;
import java.util.Collection;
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
  /** A server that is named as the primary, with the highest epoch that it is named in. */
  record Candidate(HostAndPort address, long epoch, int votes) {}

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
          new Candidate(report.primary(), report.epoch(), 1),
          (a, b) -> new Candidate(a.address, Math.max(a.epoch, b.epoch), a.votes + b.votes));
    }
    this.ranked =
        named.values().stream()
            .sorted(comparingLong(Candidate::epoch).thenComparingInt(Candidate::votes).reversed())
            .toList();
    this.sentinels = sentinels;
    this.roles = roles;
  }

  /** Returns the primary to start with, which may be down. There must be a report. */
  Candidate first() {
    Candidate silent = null;
    for (Candidate candidate : ranked) {
      if (silent != null && candidate.epoch < silent.epoch) {
        break;
      }
      Role role = roles.apply(candidate.address);
      if (role == Role.PRIMARY) {
        return candidate;
      }
      if (role == Role.UNKNOWN && silent == null) {
        silent = candidate;
      }
    }
    return silent != null ? silent : ranked.get(0);
  }

  /** Returns the primary from now on, given the one so far. */
  Candidate after(Candidate incumbent) {
    Candidate named = find(incumbent.address);
    // If the Sentinels that knew of it have fallen silent, its epoch still stands.
    Candidate present =
        named != null ? named : new Candidate(incumbent.address, incumbent.epoch, 0);
    for (Candidate rival : ranked) {
      if (rival.equals(named)) {
        break;
      }
      if (unseats(rival, present)) {
        return rival;
      }
    }
    return present;
  }

  private boolean unseats(Candidate rival, Candidate present) {
    Role role = roles.apply(rival.address);
    if (rival.epoch > present.epoch) {
      return role != Role.REPLICA;
    }
    if (role != Role.PRIMARY) {
      return false;
    }
    // No failover leads there, so either its Sentinels are wrong, or they were set up anew.
    boolean majority = 2 * rival.votes > sentinels;
    if (majority && rival.epoch == present.epoch) {
      return true;
    }
    Role presentRole = roles.apply(present.address);
    return presentRole == Role.REPLICA || (majority && presentRole == Role.UNKNOWN);
  }

  private @Nullable Candidate find(HostAndPort address) {
    return ranked.stream().filter(named -> named.address.equals(address)).findAny().orElse(null);
  }
}
