package dev.carpool.lettuce.internal.client;

import dev.carpool.lettuce.internal.outbox.Outbox;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.lettuce.internal.topology.Demotions;
import dev.carpool.lettuce.internal.topology.SentinelRoute;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.protocol.PushHandler;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The outboxes and sockets of one client, and what news of a server does to them. */
public final class Roster {
  private final Supervisor supervisor;
  private final Demotions demotions;
  private final Throttle logins = new Throttle();
  private final Throttle demotionNews = new Throttle();
  private final Map<Object, Outbox> outboxByEndpoint = new ConcurrentHashMap<>();
  private final Set<SocketGuard> sockets = ConcurrentHashMap.newKeySet();
  private volatile Runnable demotionListener = () -> {};

  Roster(Supervisor supervisor) {
    this.supervisor = supervisor;
    this.demotions = new Demotions(supervisor);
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

  /** Takes a socket as it begins to connect. */
  public void connecting(SocketGuard socket) {
    sockets.add(socket);
  }

  /** Takes a socket that has shaken hands. */
  public void opened(SocketGuard socket) {
    SentinelRoute sentinels = supervisor.sentinels();
    if (sentinels != null) {
      sentinels.onOpened(socket);
    }
  }

  /** Returns the sockets that are open or connecting. */
  public Collection<SocketGuard> sockets() {
    return sockets;
  }

  public void closed(SocketGuard socket) {
    sockets.remove(socket);
  }

  /** A write met a replica: the name or the Sentinels may lead elsewhere by now. */
  public void onDemoted(SocketGuard socket) {
    if (supervisor.options().isAutoReconnect()) {
      demotions.onReadOnly(socket);
      if (demotionNews.tryPass()) {
        demotionListener.run();
      }
    }
  }

  /** The login has lapsed; a new socket asks for the credentials again. */
  public void onLoggedOut(SocketGuard socket) {
    if (supervisor.options().isAutoReconnect() && logins.tryPass()) {
      socket.retire("its login has lapsed");
    }
  }

  public Collection<Outbox> outboxes() {
    return outboxByEndpoint.values();
  }

  /** Sets what else to do, without blocking, when a write has met a replica. */
  public void whenDemoted(Runnable listener) {
    demotionListener = listener;
  }

  int unsentCommands() {
    return outboxByEndpoint.values().stream().mapToInt(Outbox::waiting).sum();
  }
}
