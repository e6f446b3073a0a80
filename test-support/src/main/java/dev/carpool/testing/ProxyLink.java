package dev.carpool.testing;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;

/**
 * One proxied connection. The selector's thread reads and stamps bytes as they arrive; delayed ones
 * are written by the timer's thread when due, since a selector cannot wait less than a millisecond.
 * All state is guarded by this object's monitor, and no I/O blocks.
 */
final class ProxyLink {
  private static final int MAX_HELD_BYTES = 4 << 20;
  private static final int THROTTLED_CHUNKS_PER_SECOND = 100;
  private static final int MAX_THROTTLED_CHUNKS = 16;

  private record Chunk(ByteBuffer bytes, long due) {}

  /** The bytes on their way in one direction. */
  private static final class Flow {
    final SocketChannel from;
    final SocketChannel to;
    final Queue<Chunk> chunks = new ArrayDeque<>();
    int heldBytes;
    long busyUntil = System.nanoTime();
    boolean discarding;
    boolean ended;
    boolean blocked;

    Flow(SocketChannel from, SocketChannel to) {
      this.from = from;
      this.to = to;
    }
  }

  private final ProxyFaults faults;
  private final Selector selector;
  private final ScheduledExecutorService timer;
  private final Consumer<ProxyLink> onClose;
  private final SocketChannel client;
  private final SocketChannel server;
  private final Flow requests;
  private final Flow replies;
  private long lastActive = System.nanoTime();

  ProxyLink(
      SocketChannel client,
      ProxyFaults faults,
      Selector selector,
      ScheduledExecutorService timer,
      Consumer<ProxyLink> onClose)
      throws IOException {
    this.client = client;
    this.server = SocketChannel.open();
    this.faults = faults;
    this.selector = selector;
    this.timer = timer;
    this.onClose = onClose;
    requests = new Flow(client, server);
    replies = new Flow(server, client);
  }

  synchronized void connect(InetSocketAddress target) {
    try {
      for (SocketChannel channel : new SocketChannel[] {client, server}) {
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        channel.configureBlocking(false).register(selector, 0, this);
      }
      server.connect(target);
      advance();
    } catch (IOException e) {
      close();
    }
  }

  synchronized void ready(SelectionKey key, ByteBuffer buffer) {
    if (!key.isValid()) {
      return;
    }
    try {
      if (key.isConnectable()) {
        server.finishConnect();
      } else if (key.isReadable()) {
        receive(key.channel().equals(client) ? requests : replies, buffer);
      }
      advance();
    } catch (IOException e) {
      close();
    }
  }

  /** For good: TCP never skips bytes and then goes on. */
  synchronized void dropReplies() {
    replies.discarding = true;
  }

  synchronized void blackHole() {
    requests.discarding = true;
    replies.discarding = true;
  }

  synchronized void reset() {
    try {
      if (client.isOpen()) {
        client.setOption(StandardSocketOptions.SO_LINGER, 0);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      close();
    }
  }

  synchronized void close() {
    try (client;
        server) {
      onClose.accept(this);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      // A registered channel's descriptor is released by the next selection.
      selector.wakeup();
    }
  }

  private void receive(Flow flow, ByteBuffer buffer) {
    long now = System.nanoTime();
    long idleLimit = faults.idleLimitNanos;
    if (idleLimit > 0 && now - lastActive > idleLimit) {
      blackHole();
    }
    lastActive = now;
    long rate = faults.bytesPerSecond;
    buffer.clear();
    if (rate > 0) {
      buffer.limit((int) Math.min(buffer.capacity(), 1 + rate / THROTTLED_CHUNKS_PER_SECOND));
    }
    try {
      flow.ended = flow.from.read(buffer) < 0;
    } catch (IOException reset) {
      flow.ended = true;
    }
    buffer.flip();
    if (flow.discarding || !buffer.hasRemaining()) {
      return;
    }
    if (flow == replies) {
      cutIfAsked(buffer);
    }
    long due = now;
    if (rate > 0) {
      due += Math.max(0, flow.busyUntil - now) + buffer.remaining() * 1_000_000_000L / rate;
      flow.busyUntil = due;
    }
    // The whole round trip's delay falls on the reply: one timer wake-up instead of two.
    hold(flow, buffer, flow == replies ? due + faults.delayNanos : due, now);
  }

  private void cutIfAsked(ByteBuffer reply) {
    int size = reply.remaining();
    int allowed =
        faults.cutAfter.getAndUpdate(left -> left > size ? left - size : ProxyFaults.NO_CUT);
    if (allowed != ProxyFaults.NO_CUT && allowed <= size) {
      reply.limit(allowed);
      replies.ended = true;
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task handles its own failures.
  private void hold(Flow flow, ByteBuffer buffer, long due, long now) {
    flow.heldBytes += buffer.remaining();
    flow.chunks.add(new Chunk(ByteBuffer.allocate(buffer.remaining()).put(buffer).flip(), due));
    if (due != now) {
      timer.schedule(this::deliverDue, due - System.nanoTime(), NANOSECONDS);
    }
  }

  private synchronized void deliverDue() {
    try {
      if (client.isOpen() && advance()) {
        selector.wakeup();
      }
    } catch (IOException e) {
      close();
    }
  }

  /** Writes what is due, and says whether the selector now has other events to wait for. */
  private boolean advance() throws IOException {
    if (server.isConnectionPending()) {
      return watch(server, OP_CONNECT);
    }
    send(requests);
    send(replies);
    // A black hole hides the server's close from the client. The client's close always counts.
    if (drained(requests) || (drained(replies) && !requests.discarding)) {
      close();
      return false;
    }
    boolean clientChanged = watch(client, interest(requests, replies));
    return watch(server, interest(replies, requests)) || clientChanged;
  }

  private static boolean drained(Flow flow) {
    return flow.ended && flow.chunks.isEmpty();
  }

  private static void send(Flow flow) throws IOException {
    flow.blocked = false;
    long now = System.nanoTime();
    for (Chunk next; (next = flow.chunks.peek()) != null && next.due - now <= 0; ) {
      flow.heldBytes -= flow.to.write(next.bytes);
      if (next.bytes.hasRemaining()) {
        flow.blocked = true;
        return;
      }
      flow.chunks.remove();
    }
  }

  private int interest(Flow incoming, Flow outgoing) {
    boolean full =
        incoming.heldBytes >= MAX_HELD_BYTES
            || (faults.bytesPerSecond > 0 && incoming.chunks.size() >= MAX_THROTTLED_CHUNKS);
    return (incoming.ended || full ? 0 : OP_READ) | (outgoing.blocked ? OP_WRITE : 0);
  }

  private boolean watch(SocketChannel channel, int events) {
    SelectionKey key = channel.keyFor(selector);
    boolean changed = key.interestOps() != events;
    key.interestOps(events);
    return changed;
  }
}
