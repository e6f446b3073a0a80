package dev.carpool.cli.internal.doctor;

import dev.carpool.cli.internal.output.Report;
import dev.carpool.cli.internal.server.Finding;
import dev.carpool.cli.internal.server.Target;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the doctor found. A failed check fails the command; a warning does not. */
record DoctorReport(
    String server,
    List<Finding> findings,
    @Nullable RoundTrips roundTrips,
    List<Node> nodes,
    @Nullable String error)
    implements Report {

  /** Another node of the Sentinel group or the cluster. */
  record Node(String server, String role, List<Finding> findings) {}

  static DoctorReport of(
      Target target, List<Finding> findings, @Nullable RoundTrips roundTrips, List<Node> nodes) {
    String error =
        Stream.concat(
                failures(findings, ""),
                nodes.stream().flatMap(node -> failures(node.findings(), " on " + node.server())))
            .findFirst()
            .orElse(null);
    return new DoctorReport(target.toString(), findings, roundTrips, nodes, error);
  }

  private static Stream<String> failures(List<Finding> findings, String where) {
    return findings.stream()
        .filter(finding -> finding.status() == Finding.Status.FAIL)
        .map(finding ->
            "The " + finding.check() + " check failed" + where + ". " + finding.detail());
  }

  /** Of the other nodes it shows only what is not ok, since there may be hundreds. */
  @Override
  public String text() {
    var text = new StringBuilder(server + "\n");
    findings.forEach(finding -> append(text, finding));
    for (Node node : nodes) {
      List<Finding> notable =
          node.findings().stream()
              .filter(finding -> finding.status() != Finding.Status.OK)
              .toList();
      text.append(
          "%s, %s%s\n".formatted(node.server(), node.role(), notable.isEmpty() ? ": ok" : ""));
      notable.forEach(finding -> append(text, finding));
    }
    return text.toString();
  }

  private static void append(StringBuilder text, Finding finding) {
    String status = finding.status().name().toLowerCase(Locale.ROOT);
    text.append("  %-8s %-12s %s\n".formatted(status, finding.check(), finding.detail()));
    if (finding.fix() != null) {
      text.append("  %-8s %-12s Fix: %s\n".formatted("", "", finding.fix()));
    }
  }
}
