package dev.carpool.launcher;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A free loopback TCP port that no other launcher, in any process, takes until this is closed.
 *
 * <p>The lock is the UDP port of the same number, so it holds while the server is down and ends
 * with the JVM. Ports come from below the ephemeral range, where no outgoing socket lands.
 */
public final class ReservedPort implements AutoCloseable {
  /** The address that every throwaway server listens on. */
  public static final String HOST = "127.0.0.1";

  private static final int FIRST = 20_000;
  private static final int LAST = 26_000;
  private static final int ATTEMPTS = 100;

  private final DatagramSocket lock;
  private final int number;

  private ReservedPort(DatagramSocket lock) {
    this.lock = lock;
    this.number = lock.getLocalPort();
  }

  /** Reserves a port on which nothing listens. */
  public static ReservedPort reserve() {
    for (int attempt = 1; ; attempt++) {
      try {
        return reserve(ThreadLocalRandom.current().nextInt(FIRST, LAST));
      } catch (IOException e) {
        if (!(e instanceof BindException) || attempt == ATTEMPTS) {
          throw new UncheckedIOException("Found no free port on " + HOST, e);
        }
      }
    }
  }

  private static ReservedPort reserve(int number) throws IOException {
    var address = loopback(number);
    var lock = new DatagramSocket(address);
    // The probe must not listen: a process forked meanwhile holds a copy of it for a moment.
    try (var probe = new Socket()) {
      probe.setReuseAddress(true);
      probe.bind(address);
      return new ReservedPort(lock);
    } catch (IOException e) {
      lock.close();
      throw e;
    }
  }

  /** The address of a port on {@link #HOST}. */
  public static InetSocketAddress loopback(int port) throws UnknownHostException {
    return new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port);
  }

  public int number() {
    return number;
  }

  @Override
  public void close() {
    lock.close();
  }
}
