package dev.carpool.lettuce.internal.topology;

import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.topology.DemotionCheck;
import java.net.SocketAddress;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Replaces the sockets to a server that refuses writes, if their address now leads elsewhere. */
public final class Demotions {
  // A check that is forgotten only asks again sooner.
  private static final int MOST_CHECKS = 64;

  private final Supervisor supervisor;
  private final Map<String, DemotionCheck> checks = new ConcurrentHashMap<>();

  public Demotions(Supervisor supervisor) {
    this.supervisor = supervisor;
  }

  /** Takes a READONLY reply. */
  public void onReadOnly(SocketGuard socket) {
    if (supervisor.cluster() != null) {
      supervisor.suspectTopology();
      return;
    }
    if (checks.size() > MOST_CHECKS) {
      checks.clear();
    }
    SocketAddress peer = socket.peer();
    checks
        .computeIfAbsent(
            String.valueOf(peer),
            _ -> new DemotionCheck(wayOf(socket), Nanos::now, () -> retire(peer)))
        .onReadOnly();
  }

  /** The question goes where a reconnect would, through the user's resolver. */
  private ControlConnection.Connector wayOf(SocketGuard socket) {
    return () ->
        (socket.settings().getSentinels().isEmpty()
                ? supervisor.control().connector(socket.settings())
                : socket.server())
            .connect();
  }

  private void retire(@Nullable SocketAddress peer) {
    for (SocketGuard socket : supervisor.roster().sockets()) {
      if (Objects.equals(peer, socket.peer())) {
        socket.retire("its server is a replica, and the address now leads to another");
      }
    }
  }
}
