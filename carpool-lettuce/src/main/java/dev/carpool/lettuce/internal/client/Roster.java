package dev.carpool.lettuce.internal.client;

import dev.carpool.lettuce.internal.outbox.Outbox;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.PushHandler;
import java.net.SocketAddress;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The outboxes and sockets of one client, and what news of a server does to them. */
public final class Roster {
  // Sentinels learn of a switch one after another, and one that lags still names the old primary.
  private static final long SHUN_NANOS = TimeUnit.SECONDS.toNanos(3);

  private static final String REPLACED = "the Sentinels have named another primary";

  private record Shunned(Predicate<@Nullable SocketAddress> peers, long since) {}

  private final Supervisor supervisor;
  private final Throttle reconnects = new Throttle();
  private final Map<Object, Outbox> outboxByEndpoint = new ConcurrentHashMap<>();
  private final Set<SocketGuard> sockets = ConcurrentHashMap.newKeySet();
  private volatile Runnable demotionListener = () -> {};
  private volatile boolean paused;
  private volatile Shunned shunned = new Shunned(peer -> false, 0);

  Roster(Supervisor supervisor) {
    this.supervisor = supervisor;
  }

  /** Puts an outbox before a new connection's writer. Its sockets find it by the endpoint. */
  Outbox newOutbox(RedisChannelWriter writer, PushHandler endpoint) {
    Outbox outbox = new Outbox(writer, endpoint, supervisor);
    outboxByEndpoint.put(endpoint, outbox);
    return outbox;
  }

  public @Nullable Outbox outboxOf(Object endpoint) {
    return outboxByEndpoint.get(endpoint);
  }

  public void forget(PushHandler endpoint) {
    outboxByEndpoint.remove(endpoint);
  }

  public void opened(SocketGuard socket) {
    sockets.add(socket);
    Shunned last = shunned;
    if (System.nanoTime() - last.since() < SHUN_NANOS && last.peers().test(socket.peer())) {
      socket.retire(REPLACED);
    }
  }

  public void closed(SocketGuard socket) {
    sockets.remove(socket);
  }

  /** A write met a replica: the name or the Sentinels may lead elsewhere by now. */
  public void onDemoted(SocketGuard socket) {
    if (supervisor.options().isAutoReconnect() && reconnects.tryPass()) {
      retire(peer -> Objects.equals(peer, socket.peer()), "the server is a replica");
      demotionListener.run();
    }
  }

  /** The login has lapsed; a new socket asks for the credentials again. */
  public void onLoggedOut(SocketGuard socket) {
    if (supervisor.options().isAutoReconnect() && reconnects.tryPass()) {
      socket.retire("its login has lapsed");
    }
  }

  /** Fails the commands that wait for a failed node, rather than let them wait out their time. */
  void abandon(RedisURI node) {
    Predicate<@Nullable SocketAddress> peers = addressOf(node);
    outboxByEndpoint.values().forEach(outbox -> outbox.abandonIf(peers, "its node has failed"));
  }

  private Predicate<@Nullable SocketAddress> addressOf(RedisURI server) {
    SocketAddress named = supervisor.resources().socketAddressResolver().resolve(server);
    return peer -> Uris.isSameServer(named, peer);
  }

  /** Closes the sockets to a former primary, and any that are opened to it in the next moments. */
  void shun(RedisURI formerPrimary) {
    Predicate<@Nullable SocketAddress> peers = addressOf(formerPrimary);
    shunned = new Shunned(peers, System.nanoTime());
    retire(peers, REPLACED);
  }

  private void retire(Predicate<@Nullable SocketAddress> peers, String why) {
    for (SocketGuard socket : sockets) {
      if (peers.test(socket.peer())) {
        socket.retire(why);
      }
    }
  }

  /** Keeps commands in their outboxes, or lets them go again. */
  void pause(boolean on) {
    paused = on;
    if (!on) {
      sockets.forEach(SocketGuard::resume);
    }
  }

  public boolean isPaused() {
    return paused;
  }

  /** Sets what else to do, without blocking, when a write has met a replica. */
  public void whenDemoted(Runnable listener) {
    demotionListener = listener;
  }

  int unsentCommands() {
    return outboxByEndpoint.values().stream().mapToInt(Outbox::waiting).sum();
  }
}
