package dev.carpool.lettuce.internal.control;

import dev.carpool.redis.health.ServerProbe;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.time.Nanos;
import java.util.HashMap;
import java.util.Map;

/** One {@link ServerProbe} for each server to which a client has a socket. */
public final class Probes {
  // Under the monitor, as is each share's count.
  private final Map<String, Share> byAddress = new HashMap<>();

  /** Returns the server's probe, to be closed once for each time that it was asked for. */
  public synchronized Share share(String address, ControlConnection.Connector server) {
    Share share = byAddress.computeIfAbsent(address, _ -> new Share(address, server));
    share.users++;
    return share;
  }

  private synchronized boolean releaseLast(Share share) {
    return --share.users == 0 && byAddress.remove(share.address, share);
  }

  /** A probe that several sockets use. */
  public final class Share {
    private final String address;
    private final ServerProbe probe;
    private int users;

    private Share(String address, ControlConnection.Connector server) {
      this.address = address;
      this.probe = new ServerProbe(server, Nanos::now);
    }

    public ServerProbe probe() {
      return probe;
    }

    public void close() {
      if (releaseLast(this)) {
        probe.close();
      }
    }
  }
}
