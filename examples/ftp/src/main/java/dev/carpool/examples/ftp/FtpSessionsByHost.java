package dev.carpool.examples.ftp;

import dev.carpool.KeyedLifecycle;
import java.io.IOException;
import java.time.Duration;
import org.apache.commons.net.ftp.FTPClient;

/** {@link FtpSessions} on any number of hosts, for a keyed pool. */
public final class FtpSessionsByHost implements KeyedLifecycle<FtpHost, FTPClient> {
  /** Nothing connects until a pool asks. */
  public FtpSessionsByHost() {}

  @Override
  public String objectName() {
    return "session";
  }

  @Override
  public String keyName(FtpHost host) {
    return host.toString();
  }

  @Override
  public FTPClient create(FtpHost host) throws IOException {
    return sessionsOn(host).create();
  }

  @Override
  public boolean validate(FtpHost host, FTPClient ftp, Duration timeout) throws IOException {
    return sessionsOn(host).validate(ftp, timeout);
  }

  @Override
  public void passivate(FtpHost host, FTPClient ftp) throws IOException {
    sessionsOn(host).passivate(ftp);
  }

  @Override
  public void destroy(FtpHost host, FTPClient ftp) throws IOException {
    sessionsOn(host).destroy(ftp);
  }

  private static FtpSessions sessionsOn(FtpHost host) {
    return new FtpSessions(host.name(), host.port(), host.user(), host.password());
  }
}
