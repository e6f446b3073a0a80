package dev.carpool.examples.ftp;

import dev.carpool.Lifecycle;
import java.io.IOException;
import java.time.Duration;
import org.apache.commons.net.ftp.FTP;
import org.apache.commons.net.ftp.FTPClient;
import org.apache.commons.net.ftp.FTPReply;

/** Logged-in FTP sessions. Each loan starts in the root directory, passive and binary. */
public final class FtpSessions implements Lifecycle<FTPClient> {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private final String host;
  private final int port;
  private final String user;
  private final String password;

  /** Describes the sessions; nothing connects until a pool asks. */
  public FtpSessions(String host, int port, String user, String password) {
    this.host = host;
    this.port = port;
    this.user = user;
    this.password = password;
  }

  @Override
  public FTPClient create() throws IOException {
    FTPClient ftp = new FTPClient();
    ftp.setConnectTimeout(millis(TIMEOUT));
    ftp.setDefaultTimeout(millis(TIMEOUT));
    ftp.setDataTimeout(TIMEOUT);
    try {
      ftp.connect(host, port);
      require(ftp.login(user, password), ftp);
      reset(ftp);
      return ftp;
    } catch (IOException e) {
      ftp.disconnect();
      throw e;
    }
  }

  @Override
  public boolean validate(FTPClient ftp, Duration timeout) throws IOException {
    ftp.setSoTimeout(millis(timeout));
    boolean alive = ftp.sendNoOp();
    ftp.setSoTimeout(millis(TIMEOUT));
    return alive;
  }

  /** Throws if the session is broken, so a borrower need not invalidate it. */
  @Override
  public void passivate(FTPClient ftp) throws IOException {
    reset(ftp);
  }

  @Override
  public void destroy(FTPClient ftp) throws IOException {
    ftp.disconnect();
  }

  private static void reset(FTPClient ftp) throws IOException {
    ftp.enterLocalPassiveMode();
    // An unfinished transfer leaves a reply unread; the exact codes show that they are out of step.
    require(ftp.cwd("/") == FTPReply.FILE_ACTION_OK, ftp);
    require(
        ftp.setFileType(FTP.BINARY_FILE_TYPE) && ftp.getReplyCode() == FTPReply.COMMAND_OK, ftp);
  }

  private static void require(boolean accepted, FTPClient ftp) throws IOException {
    if (!accepted) {
      throw new IOException("The FTP server said: " + ftp.getReplyString().strip());
    }
  }

  private static int millis(Duration duration) {
    return Math.toIntExact(duration.toMillis());
  }
}
