package dev.carpool.testing;

import static dev.carpool.launcher.ReservedPort.HOST;

import dev.carpool.launcher.ReservedPort;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A TCP proxy from one loopback port to another that misbehaves on request. It runs on two threads
 * however many connections it carries. Its methods may be called from any thread at any time.
 */
public final class FaultProxy implements AutoCloseable {
  private static final int BACKLOG = 1024;

  private final ProxyFaults faults = new ProxyFaults();
  private final Set<ProxyLink> links = ConcurrentHashMap.newKeySet();
  private final AtomicInteger accepted = new AtomicInteger();
  private final ReservedPort port = ReservedPort.reserve();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(task -> daemon("fault-proxy-timer", task));
  private final Selector selector = Selector.open();
  private final ServerSocketChannel listener = ServerSocketChannel.open();
  private final CompletableFuture<Void> loop;
  private volatile int targetPort;
  private volatile boolean closed;

  private FaultProxy(int targetPort) throws IOException {
    this.targetPort = targetPort;
    listener.bind(ReservedPort.loopback(port.number()), BACKLOG);
    listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    loop = CompletableFuture.runAsync(this::serve, task -> daemon("fault-proxy", task).start());
  }

  /** Starts a proxy in front of a server. */
  public static FaultProxy start(RedisServer target) {
    return start(target.port());
  }

  /** Starts a proxy in front of a loopback port. */
  public static FaultProxy start(int targetPort) {
    try {
      return new FaultProxy(targetPort);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot start the fault proxy", e);
    }
  }

  public String host() {
    return HOST;
  }

  public int port() {
    return port.number();
  }

  /** {@code redis://127.0.0.1:port}. */
  public String url() {
    return "redis://" + HOST + ":" + port();
  }

  /** Adds this much to every round trip. Delays overlap, as on a long wire. Zero ends it. */
  public void delay(Duration roundTrip) {
    faults.delayNanos = roundTrip.toNanos();
  }

  /** Limits each direction of each connection to this rate. Zero ends it. */
  public void throttle(long bytesPerSecond) {
    faults.bytesPerSecond = bytesPerSecond;
  }

  /**
   * The connections open now pass nothing more in either direction, not even the server's close.
   * New ones work. Writes are swallowed; to make them block, freeze the server or throttle.
   */
  public void blackHole() {
    links.forEach(ProxyLink::blackHole);
  }

  /** Whether new connections are accepted and then black-holed. */
  public void blackHoleNew(boolean on) {
    faults.blackHoleNew = on;
  }

  /** Black-holes any connection that has been quiet this long, as a NAT does. Zero ends it. */
  public void dropIdleAfter(Duration quiet) {
    faults.idleLimitNanos = quiet.toNanos();
  }

  /** On the connections open now, requests still arrive but no reply ever does. New ones work. */
  public void dropReplies() {
    links.forEach(ProxyLink::dropReplies);
  }

  /**
   * Lets this many more bytes of reply through, then cuts the connection that carried the last of
   * them; once. With 0, the next command runs and none of its reply arrives.
   */
  public void cutReplyAfter(int bytes) {
    faults.cutAfter.set(bytes);
  }

  /** Closes the connections open now, on both sides. New ones work. */
  public void cutAll() {
    links.forEach(ProxyLink::close);
  }

  /** As {@link #cutAll}, but clients get a TCP reset in place of an orderly close. */
  public void resetAll() {
    links.forEach(ProxyLink::reset);
  }

  /** Whether new connections are closed as soon as they are accepted. */
  public void refuseNew(boolean on) {
    faults.refuseNew = on;
  }

  /** Leads new connections to another server, as a changed DNS name does. Open ones stay. */
  public void repoint(RedisServer target) {
    repoint(target.port());
  }

  /** Leads new connections to another loopback port. Open ones stay. */
  public void repoint(int targetPort) {
    this.targetPort = targetPort;
  }

  /** Ends every standing fault. Connections that have lost bytes stay as they are. */
  public void heal() {
    faults.clear();
  }

  /** How many connections clients have made in all, refused ones included. */
  public int acceptedConnections() {
    return accepted.get();
  }

  /** How many connections are open now, black-holed ones included. */
  public int openConnections() {
    return links.size();
  }

  /** Closes every connection and the port; throws if the proxy itself had failed. */
  @Override
  public void close() {
    closed = true;
    selector.wakeup();
    loop.join();
  }

  private void serve() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(64 << 10);
    try (port;
        selector;
        listener) {
      try {
        while (!closed) {
          selector.select(key -> handle(key, buffer));
        }
      } finally {
        cutAll();
        timer.shutdownNow();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void handle(SelectionKey key, ByteBuffer buffer) {
    if (key.attachment() instanceof ProxyLink link) {
      link.ready(key, buffer);
      return;
    }
    try {
      for (SocketChannel client; (client = listener.accept()) != null; ) {
        admit(client);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void admit(SocketChannel client) throws IOException {
    accepted.incrementAndGet();
    if (faults.refuseNew) {
      client.close();
      return;
    }
    var link = new ProxyLink(client, faults, selector, timer, links::remove);
    if (faults.blackHoleNew) {
      link.blackHole();
    }
    links.add(link);
    link.connect(ReservedPort.loopback(targetPort));
  }

  private static Thread daemon(String name, Runnable task) {
    Thread thread = Threads.PLATFORM.factory().newThread(task);
    thread.setName(name);
    return thread;
  }
}
