package dev.carpool.cli.internal.server;

/** A check failed in a way that leaves nothing more to ask the server. */
public final class ProbeFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient Finding finding;

  ProbeFailure(Finding finding) {
    super(finding.detail() + ". " + finding.fix());
    this.finding = finding;
  }

  public Finding finding() {
    return finding;
  }
}
