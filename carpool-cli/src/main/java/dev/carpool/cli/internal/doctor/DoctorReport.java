package dev.carpool.cli.internal.doctor;

import dev.carpool.cli.internal.output.Report;
import dev.carpool.cli.internal.server.Finding;
import dev.carpool.cli.internal.server.Target;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What the doctor found. A failed check fails the command; a warning does not. */
record DoctorReport(
    String server, List<Finding> findings, @Nullable RoundTrips roundTrips, @Nullable String error)
    implements Report {

  static DoctorReport of(Target target, List<Finding> findings, @Nullable RoundTrips roundTrips) {
    String error =
        findings.stream()
            .filter(finding -> finding.status() == Finding.Status.FAIL)
            .map(finding -> "The " + finding.check() + " check failed. " + finding.detail())
            .findFirst()
            .orElse(null);
    return new DoctorReport(target.toString(), findings, roundTrips, error);
  }

  @Override
  public String text() {
    var text = new StringBuilder(server + "\n");
    for (Finding finding : findings) {
      String status = finding.status().name().toLowerCase(Locale.ROOT);
      text.append("  %-8s %-10s %s\n".formatted(status, finding.check(), finding.detail()));
      if (finding.fix() != null) {
        text.append("  %-8s %-10s Fix: %s\n".formatted("", "", finding.fix()));
      }
    }
    return text.toString();
  }
}
