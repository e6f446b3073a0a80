package dev.carpool.jedis.internal.sentinel;

import static java.util.stream.Collectors.toCollection;

import dev.carpool.jedis.internal.handle.Route;
import dev.carpool.jedis.internal.node.Addresses;
import dev.carpool.jedis.internal.node.ControlWire;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.wire.ClientSettings;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.EventConnection;
import dev.carpool.redis.time.SchedulerThread;
import dev.carpool.redis.topology.Address;
import dev.carpool.redis.topology.NoAnswerException;
import dev.carpool.redis.topology.Refusal;
import dev.carpool.redis.topology.SentinelDriver;
import dev.carpool.redis.topology.SentinelFollower;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/** Gives a {@link SentinelFollower} Jedis's sockets, and steers a route by it. */
public final class Sentinels implements SentinelDriver {
  private final String name;
  private final Fleet data;
  private final Fleet control;
  private final SchedulerThread scheduler;
  private final SentinelFollower follower;
  private volatile @Nullable PrimaryRoute route;

  /** Watches nothing until {@link #start}. It closes with the fleet of data nodes. */
  public Sentinels(String name, Set<HostAndPort> listed, ClientSettings settings, Fleet data) {
    this.name = name;
    this.data = data;
    settings.settleProtocol(RedisProtocol.RESP2);
    String threads = data.config().name() + "-sentinel";
    this.control = new Fleet(data.config().toBuilder().name(threads).build(), settings, false);
    this.scheduler = new SchedulerThread("carpool-" + threads);
    this.follower = new SentinelFollower(name, Addresses.of(listed), this, scheduler);
    data.onClose(this::close);
  }

  /**
   * Finds the primary, and returns the route that follows it from now on.
   *
   * @throws JedisException if no Sentinel names one
   */
  public Route start() {
    // As on stock, an interrupt from earlier on does not stop a client from being built.
    boolean interrupted = Thread.interrupted();
    try {
      follower.awaitPrimary().toCompletableFuture().get();
      return Objects.requireNonNull(route);
    } catch (InterruptedException interrupt) {
      interrupted = true;
      throw new JedisConnectionException("Interrupted while asking the Sentinels", interrupt);
    } catch (ExecutionException failure) {
      throw failure.getCause() instanceof NoAnswerException none
          ? noPrimary(none)
          : (RuntimeException) Objects.requireNonNull(failure.getCause());
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private JedisException noPrimary(NoAnswerException none) {
    String what = " for \"" + name + "\" (" + none.getMessage() + ")";
    for (Throwable failure : none.getSuppressed()) {
      if (failure instanceof Refusal || failure instanceof JedisDataException) {
        return new JedisException("No Sentinel names a primary" + what, failure);
      }
    }
    return new JedisConnectionException(
        "No Sentinel can be reached to name the primary" + what, none.getCause());
  }

  /** Returns the Sentinels that answered at the start. */
  public Set<HostAndPort> answering() {
    return follower.answeringAtStart().stream()
        .map(Addresses::toJedis)
        .collect(toCollection(LinkedHashSet::new));
  }

  /** Returns the config that they are connected to with. */
  public JedisClientConfig config() {
    return control.client().config();
  }

  @Override
  public CompletionStage<ControlConnection> connect(Address sentinel, boolean patient) {
    return control.connector(Addresses.toJedis(sentinel), timeout(patient)).connect();
  }

  @Override
  public CompletionStage<EventConnection> listen(
      Address sentinel, boolean patient, EventConnection.Listener listener) {
    return connect(sentinel, patient)
        .thenApply(connection -> {
          EventWire events = new EventWire((ControlWire) connection, timeout(patient), listener);
          control.crew().execute(events::read);
          return events;
        });
  }

  private long timeout(boolean patient) {
    return patient ? control.client().socketTimeout() : control.questionTimeout();
  }

  @Override
  public ControlConnection.Connector server(Address address) {
    return data.connector(Addresses.toJedis(address));
  }

  @Override
  public void onPrimary(Address primary) {
    PrimaryRoute present = route;
    if (present == null) {
      route = new PrimaryRoute(data, follower, Addresses.toJedis(primary));
    } else {
      present.switchTo(Addresses.toJedis(primary));
    }
  }

  @Override
  public boolean hasServed() {
    return Objects.requireNonNull(route).node().engine().stats().created() > 0;
  }

  private void close() {
    follower.close();
    scheduler.close();
    control.close();
  }
}
