package dev.carpool.jedis.internal.sentinel;

import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Scout;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Watches one Sentinel with two threads. One polls, and its reports alone say who the primary is.
 * The other listens for events, which start a hold at once and hurry the next poll. So a missed
 * event costs time, and an old or forged one cannot lead commands astray.
 */
final class Observer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Observer.class);

  private static final String TRY_FAILOVER = "+try-failover";
  private static final String SWITCH = "+switch-master";
  private static final Command PING = Command.of(List.of("PING"));
  private static final Command SUBSCRIBE =
      Command.of(
          List.of(
              "SUBSCRIBE",
              TRY_FAILOVER,
              "+promoted-slave",
              SWITCH,
              "-failover-abort-not-elected",
              "-failover-abort-no-good-slave",
              "-failover-abort-slave-timeout"));

  private static final long PERIOD = Nanos.ofMillis(1000);
  private static final long PERIOD_WHILE_HOLDING = Nanos.ofMillis(50);

  private final Sentinels group;
  private final Fleet fleet;
  private final HostAndPort address;
  private final Scout scout;
  private final Semaphore pollNow = new Semaphore(0);
  private volatile @Nullable Wire subscription;
  private volatile @Nullable String subscribedTo;
  private volatile boolean closed;

  Observer(Sentinels group, Fleet fleet, HostAndPort address) {
    this.group = group;
    this.fleet = fleet;
    this.address = address;
    this.scout = fleet.scout(address);
  }

  HostAndPort address() {
    return address;
  }

  void start() {
    fleet.crew().execute(this::poll);
    fleet.crew().execute(this::listen);
  }

  void hurry() {
    pollNow.release();
  }

  /** Tells whether its two sockets lead to different Sentinels, as behind a load balancer. */
  boolean listensToOtherThan(String id) {
    String other = subscribedTo;
    return other != null && !other.equals(id);
  }

  private boolean isOpen() {
    return !closed && !fleet.isClosed();
  }

  private void poll() {
    boolean wasFailingOver = false;
    while (isOpen()) {
      try {
        Report report = Report.from(scout, group.name());
        // Once for each failover, so that a stuck one holds writes only once.
        if (report.failingOver() && !wasFailingOver) {
          group.onFailover(this);
        }
        wasFailingOver = report.failingOver();
        pingSubscription();
        group.onReport(this, report);
      } catch (RuntimeException | OutOfMemoryError failure) {
        group.onFailure(this, failure);
      }
      try {
        long period = group.isHolding() ? PERIOD_WHILE_HOLDING : PERIOD;
        if (pollNow.tryAcquire(period, TimeUnit.NANOSECONDS)) {
          pollNow.drainPermits();
        }
      } catch (InterruptedException closing) {
        return;
      }
    }
  }

  /** The listener takes silence for a dead socket, so a live one must have something to say. */
  private void pingSubscription() {
    Wire wire = subscription;
    if (wire != null) {
      try {
        send(wire, PING);
      } catch (RuntimeException failure) {
        wire.close();
      }
    }
  }

  private void listen() {
    boolean warned = false;
    while (isOpen()) {
      try (Wire wire = scout.dial()) {
        subscribe(wire);
      } catch (RuntimeException | OutOfMemoryError failure) {
        // The poller reports a Sentinel that is out of reach.
        if (failure instanceof JedisDataException && !warned) {
          warned = true;
          LOG.warn(
              "Sentinel {} refuses a subscription, so a planned failover may lose writes: {}",
              address,
              failure.getMessage());
        }
      } finally {
        subscription = null;
      }
      try {
        TimeUnit.NANOSECONDS.sleep(ThreadLocalRandom.current().nextLong(PERIOD / 4, PERIOD / 2));
      } catch (InterruptedException closing) {
        return;
      }
    }
  }

  private void subscribe(Wire wire) {
    subscribedTo = Report.id(wire.call(List.of("SENTINEL", "MYID"), fleet.questionTimeout()));
    send(wire, SUBSCRIBE);
    subscription = wire;
    long silence = Nanos.plus(PERIOD, fleet.questionTimeout());
    wire.limitReads(silence, Wire.FROM_FIRST_WAIT, Nanos.NEVER);
    while (isOpen()) {
      Object reply = wire.read();
      if (reply instanceof JedisDataException refusal) {
        throw refusal;
      }
      if (reply instanceof List<?> parts && parts.size() == 3) {
        if (parts.get(2) instanceof byte[]) {
          List<String> message = BuilderFactory.STRING_LIST.build(parts);
          onEvent(message.get(1), message.get(2));
        }
        // After a subscription too, to learn what was missed before it.
        hurry();
      }
    }
  }

  private void onEvent(String event, String details) {
    String name = group.name();
    if (event.equals(TRY_FAILOVER) && details.startsWith("master " + name + " ")) {
      group.onFailover(this);
    } else if (event.equals(SWITCH) && details.startsWith(name + " ")) {
      // "<name> <old host> <old port> <new host> <new port>"
      String[] words = details.split(" ", -1);
      group.onSwitch(this, new HostAndPort(words[3], Integer.parseInt(words[4])));
    }
  }

  private void send(Wire wire, Command command) {
    wire.limitWrites(fleet.questionTimeout(), Wire.FROM_FIRST_WAIT, Nanos.NEVER);
    wire.write(command);
    wire.flush();
  }

  @Override
  public void close() {
    closed = true;
    scout.close();
    hurry();
  }
}
