package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.internal.wire.ClientSettings;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.authentication.AuthXManager;

/** The nodes behind one pool or client, with the settings and the threads that they share. */
public final class Fleet implements AutoCloseable {
  private final ClientSettings client;
  private final boolean batching;
  private final Crew crew;
  private final List<Node> nodes = new CopyOnWriteArrayList<>();

  // Orders open, reconfigure and close, so that no node misses a change.
  private final ReentrantLock lock = new ReentrantLock();
  private volatile PoolConfig config;
  private volatile boolean closed;

  public Fleet(PoolConfig config, ClientSettings client, boolean batching) {
    this.config = config;
    this.client = client;
    this.batching = batching;
    AuthXManager tokens = client.tokens();
    if (tokens != null) {
      tokens.start();
    }
    this.crew = new Crew(config.name());
  }

  /** Starts the pool for one server. It connects only when asked to, or to fill minIdle. */
  public Node open(HostAndPort address, String name) {
    lock.lock();
    try {
      if (closed) {
        throw new CommandNotSentException("Nothing was sent: the pool is closed", null);
      }
      Node node = new Node(this, address, config.toBuilder().name(name).build());
      nodes.add(node);
      return node;
    } finally {
      lock.unlock();
    }
  }

  void forget(Node node) {
    nodes.remove(node);
  }

  /** Changes the settings of every node, and of those that open later. */
  public void reconfigure(UnaryOperator<PoolConfig.Builder> change) {
    lock.lock();
    try {
      config = change.apply(config.toBuilder()).build();
      for (Carpool<?> engine : engines()) {
        engine.reconfigure(change.apply(engine.config().toBuilder()).build());
      }
    } finally {
      lock.unlock();
    }
  }

  public List<Carpool<?>> engines() {
    return nodes.stream().<Carpool<?>>map(Node::engine).toList();
  }

  public PoolConfig config() {
    return config;
  }

  public ClientSettings client() {
    return client;
  }

  public boolean batching() {
    return batching;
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
    nodes.forEach(Node::close);
    crew.close();
    AuthXManager tokens = client.tokens();
    if (tokens != null) {
      tokens.stop();
    }
  }
}
