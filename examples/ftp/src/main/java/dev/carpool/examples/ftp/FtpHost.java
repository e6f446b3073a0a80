package dev.carpool.examples.ftp;

/**
 * An account on an FTP server, which is a key of the pool.
 *
 * @param name the server's name or address
 * @param port its control port
 * @param user the user to log in as
 * @param password the user's password
 */
public record FtpHost(String name, int port, String user, String password) {
  /** Leaves out the password. */
  @Override
  public String toString() {
    return user + "@" + name + ":" + port;
  }
}
