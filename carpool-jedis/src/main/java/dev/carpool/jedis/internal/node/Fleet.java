package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.internal.wire.ClientSettings;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.SocketContext;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.health.ServerSilence;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.time.Nanos;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.authentication.AuthXManager;

/** The nodes behind one pool or client, with the settings and the threads that they share. */
public final class Fleet implements AutoCloseable {
  private static final long LONGEST_QUESTION = Nanos.ofMillis(5000);

  private final PoolConfig config;
  private final ClientSettings client;
  private final boolean batching;
  private final CommandCatalog catalog;
  private final Crew crew;
  private final List<Node> nodes = new CopyOnWriteArrayList<>();

  private final Set<ControlWire> controls = ConcurrentHashMap.newKeySet();
  private final List<Runnable> closers = new CopyOnWriteArrayList<>();

  // Orders opening and closing, so that nothing is left open.
  private final ReentrantLock lock = new ReentrantLock();
  private volatile boolean closed;

  public Fleet(PoolConfig config, ClientSettings client, boolean batching) {
    this(config, client, batching, new CommandCatalog(List.of(), List.of(), Nanos::now));
  }

  public Fleet(PoolConfig config, ClientSettings client, boolean batching, CommandCatalog catalog) {
    this.catalog = catalog;
    this.config = config;
    this.client = client;
    this.batching = batching;
    AuthXManager tokens = client.tokens();
    if (tokens != null) {
      tokens.start();
    }
    this.crew = new Crew(config.name());
  }

  /** Starts the pool for the only server. It connects only when asked to, or to fill minIdle. */
  public Node open(HostAndPort address) {
    return add(nodes, () -> new Node(this, address, config, plain -> {}));
  }

  /**
   * Starts the pool for one of several servers, with the address in its name.
   *
   * @param greeting runs on each new socket, and refuses it by throwing
   */
  public Node openOneOfMany(HostAndPort address, PoolConfig settings, Consumer<Wire> greeting) {
    PoolConfig named = settings.toBuilder().name(config.name() + "-" + address).build();
    return add(nodes, () -> new Node(this, address, named, greeting));
  }

  /** Returns a source of control connections, which close with the fleet if not before. */
  public ControlConnection.Connector connector(HostAndPort address) {
    return connector(address, questionTimeout());
  }

  /** As {@link #connector(HostAndPort)}, with the given time for each reply. */
  public ControlConnection.Connector connector(HostAndPort address, long timeout) {
    return connector(address, timeout, new ServerSilence(timeout));
  }

  /** As {@link #connector(HostAndPort, long)}, for connections that report to a pool's health. */
  ControlConnection.Connector connector(HostAndPort address, long timeout, ServerSilence silence) {
    long longestStep = Math.max(timeout, LONGEST_QUESTION);
    SocketContext context = new SocketContext(crew.watchdog(), crew, silence, null, longestStep);
    return () -> {
      try {
        return add(controls, () -> new ControlWire(this, address, context, timeout)).connect();
      } catch (CommandNotSentException fleetClosed) {
        return CompletableFuture.failedStage(fleetClosed);
      }
    };
  }

  /** Returns the socket timeout for Carpool's own questions, none of which is slow to answer. */
  public long questionTimeout() {
    return Math.min(client.socketTimeout(), LONGEST_QUESTION);
  }

  private <T> T add(Collection<T> open, Supplier<T> opener) {
    lock.lock();
    try {
      if (closed) {
        throw new CommandNotSentException("Nothing was sent: the pool is closed", null);
      }
      T opened = opener.get();
      open.add(opened);
      return opened;
    } finally {
      lock.unlock();
    }
  }

  void forget(Node node) {
    nodes.remove(node);
  }

  void forget(ControlWire control) {
    controls.remove(control);
  }

  /** Has something closed along with the fleet, after its nodes. */
  public void onClose(Runnable closer) {
    closers.add(closer);
  }

  int size() {
    return nodes.size();
  }

  public List<Carpool<?>> engines() {
    return nodes.stream().filter(node -> !node.isClosed()).<Carpool<?>>map(Node::engine).toList();
  }

  /** Returns the settings that it was built with. Live changes are made to an engine. */
  public PoolConfig config() {
    return config;
  }

  public ClientSettings client() {
    return client;
  }

  public boolean batching() {
    return batching;
  }

  /** Classifies a caller's command. One that is not known makes the catalog ask the server. */
  public Command classify(CommandArguments arguments, HostAndPort server) {
    Command command = new Command(arguments, catalog);
    if (command.trait() == CommandTrait.UNKNOWN) {
      var _ = catalog.learn(command, connector(server));
    }
    return command;
  }

  public Crew crew() {
    return crew;
  }

  public boolean isClosed() {
    return closed;
  }

  /** Closes every node and ends the threads. Like Jedis's own pools, it stops token renewal. */
  @Override
  public void close() {
    lock.lock();
    try {
      if (closed) {
        return;
      }
      closed = true;
    } finally {
      lock.unlock();
    }
    controls.forEach(ControlWire::close);
    nodes.forEach(Node::close);
    closers.forEach(Runnable::run);
    crew.close();
    AuthXManager tokens = client.tokens();
    if (tokens != null) {
      tokens.stop();
    }
  }
}
