package dev.carpool.lettuce.internal.topology;

import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.client.Uris;
import dev.carpool.lettuce.internal.control.ControlClient;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.EventConnection;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.time.SchedulerThread;
import dev.carpool.redis.topology.Address;
import dev.carpool.redis.topology.Role;
import dev.carpool.redis.topology.SentinelDriver;
import dev.carpool.redis.topology.SentinelFollower;
import dev.carpool.redis.topology.WritePause;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link SentinelFollower} Lettuce's connections, and leads a client's sockets to the
 * primary that it names. Lettuce itself asks a Sentinel only when it connects.
 *
 * <p>A primary/replica connection learns of a failover up to five seconds late, and opens its
 * sockets by address. So those that it opens to a former primary lead to the present one, until the
 * former has become a replica.
 */
public final class SentinelRoute implements SentinelDriver {
  private static final long REDIRECT_CHECK = Nanos.ofMillis(10_000);

  /** A primary, and what the user's resolver makes of its address. */
  private record Primary(Address address, SocketAddress resolved) {
    boolean isAt(@Nullable SocketAddress peer) {
      return Uris.isSameServer(resolved, peer);
    }
  }

  private final Supervisor supervisor;
  private final RedisURI uri;
  private final boolean byNode;
  private final Map<Address, RedisURI> listed = new LinkedHashMap<>();
  private final SchedulerThread scheduler = new SchedulerThread("carpool-lettuce-sentinel");
  private final SentinelFollower follower;
  private final Map<Address, Primary> former = new ConcurrentHashMap<>();
  private volatile @Nullable Primary primary;
  private volatile boolean served;

  /** Connects to nothing until a socket is to be opened. The URI must list Sentinels. */
  public SentinelRoute(Supervisor supervisor, RedisURI uri, boolean byNode) {
    this.supervisor = supervisor;
    this.uri = uri;
    this.byNode = byNode;
    uri.getSentinels().forEach(sentinel -> listed.put(addressOf(sentinel), sentinel));
    this.follower =
        new SentinelFollower(uri.getSentinelMasterId(), listed.keySet(), this, scheduler);
  }

  private static Address addressOf(RedisURI server) {
    return server.getSocket() != null
        ? new Address(server.getSocket(), 0)
        : new Address(String.valueOf(server.getHost()), server.getPort());
  }

  /** Returns where a socket with these settings goes; nothing if that is where they say. */
  public CompletionStage<Optional<SocketAddress>> addressFor(RedisURI settings) {
    if (namesThePrimary(settings)) {
      return follower
          .awaitPrimary()
          .handle((_, failure) -> {
            if (failure != null) {
              throw notFound(failure);
            }
            return Optional.of(resolvePrimary());
          });
    }
    if (!byNode || !settings.getSentinels().isEmpty() || listed.containsKey(addressOf(settings))) {
      return CompletableFuture.completedFuture(Optional.empty());
    }
    return follower
        .awaitPrimary()
        .handle(
            (_, _) -> isRedirected(settings) ? Optional.of(resolvePrimary()) : Optional.empty());
  }

  private RedisConnectionException notFound(Throwable failure) {
    Throwable reason =
        failure instanceof CompletionException
            ? Objects.requireNonNull(failure.getCause())
            : failure;
    return new RedisConnectionException(
        "No Sentinel names a primary for \"%s\" (%s)"
            .formatted(uri.getSentinelMasterId(), reason.getMessage()),
        reason.getCause());
  }

  private boolean namesThePrimary(RedisURI settings) {
    return uri.getSentinelMasterId().equals(settings.getSentinelMasterId())
        && settings.getSentinels().stream()
            .map(SentinelRoute::addressOf)
            .anyMatch(listed::containsKey);
  }

  private boolean isRedirected(RedisURI settings) {
    return byNode && settings.getSentinels().isEmpty() && former.containsKey(addressOf(settings));
  }

  /** The resolver is asked for each socket, as Lettuce does. */
  private SocketAddress resolvePrimary() {
    return resolve(Objects.requireNonNull(primary).address).resolved;
  }

  private Primary resolve(Address address) {
    RedisURI named = RedisURI.create(address.host(), address.port());
    return new Primary(address, supervisor.resources().socketAddressResolver().resolve(named));
  }

  /** Returns the pause of writes, if there is one and it concerns this server. */
  public @Nullable WritePause pauseAt(@Nullable SocketAddress peer) {
    WritePause pause = follower.pause();
    if (pause == null) {
      return null;
    }
    Primary present = primary;
    return present != null && present.isAt(peer) ? pause : null;
  }

  /** As {@link SentinelFollower#pausedOfLast}. */
  public long pausedOfLast(long span) {
    return follower.pausedOfLast(span);
  }

  /** Takes a socket that has shaken hands. The primary may have changed since it was begun. */
  public void onOpened(SocketGuard socket) {
    Primary present = primary;
    if (present != null && present.isAt(socket.peer())) {
      served = true;
    } else if (isMeantForThePrimary(socket)
        && former.values().stream().anyMatch(old -> old.isAt(socket.peer()))) {
      socket.leaveFormerPrimary();
    }
  }

  private boolean isMeantForThePrimary(SocketGuard socket) {
    return namesThePrimary(socket.settings()) || isRedirected(socket.settings());
  }

  @Override
  public void onPrimary(Address address) {
    Primary old = primary;
    Primary next = resolve(address);
    served = false;
    if (old == null) {
      primary = next;
      return;
    }
    // Each old socket is marked before it ceases to be paused, and those of the meantime after.
    former.put(old.address, old);
    leave(old);
    primary = next;
    leave(old);
    former.remove(address);
    scheduler.schedule(() -> checkFormer(old), REDIRECT_CHECK);
  }

  private void leave(Primary old) {
    for (SocketGuard socket : supervisor.roster().sockets()) {
      if (old.isAt(socket.peer()) && isMeantForThePrimary(socket)) {
        socket.leaveFormerPrimary();
      }
    }
  }

  /** By now Lettuce knows the new primary, and wants the former one for reads, if at all. */
  private void checkFormer(Primary old) {
    if (!byNode) {
      former.remove(old.address, old);
      return;
    }
    var _ = Role.at(server(old.address)).thenAcceptAsync(role -> endRedirect(old, role), scheduler);
  }

  private void endRedirect(Primary old, Role role) {
    List<SocketGuard> redirected =
        supervisor.roster().sockets().stream()
            .filter(socket -> addressOf(socket.settings()).equals(old.address))
            .toList();
    if (role == Role.REPLICA || (role == Role.UNKNOWN && redirected.isEmpty())) {
      if (former.remove(old.address, old)) {
        redirected.forEach(socket -> socket.retire("the former primary is a replica now"));
      }
    } else if (former.containsKey(old.address)) {
      scheduler.schedule(() -> checkFormer(old), REDIRECT_CHECK);
    }
  }

  @Override
  public boolean hasServed() {
    return served;
  }

  @Override
  public CompletionStage<ControlConnection> connect(Address sentinel, boolean patient) {
    RedisURI settings = settingsOf(sentinel);
    return supervisor.control().connector(settings, timeout(settings, patient)).connect();
  }

  @Override
  public CompletionStage<EventConnection> listen(
      Address sentinel, boolean patient, EventConnection.Listener listener) {
    RedisURI settings = settingsOf(sentinel);
    return supervisor.control().listen(settings, timeout(settings, patient), listener);
  }

  /** One that is not listed gets the credentials and TLS settings of the first that is. */
  private RedisURI settingsOf(Address sentinel) {
    RedisURI own = listed.get(sentinel);
    return own != null
        ? own
        : ControlClient.at(uri.getSentinels().getFirst(), sentinel.host(), sentinel.port());
  }

  private Duration timeout(RedisURI sentinel, boolean patient) {
    Duration users = Collections.max(List.of(sentinel.getTimeout(), uri.getTimeout()));
    return patient ? users : ControlClient.LONGEST_SILENCE;
  }

  @Override
  public ControlConnection.Connector server(Address address) {
    return supervisor.control().connector(uri, address.host(), address.port());
  }

  /** The client's shutdown closes the connections. */
  public void close() {
    follower.close();
    scheduler.close();
  }
}
