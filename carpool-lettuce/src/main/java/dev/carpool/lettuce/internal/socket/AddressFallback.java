package dev.carpool.lettuce.internal.socket;

import dev.carpool.redis.time.Nanos;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.resolver.AddressResolverGroup;
import io.netty.util.concurrent.Future;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Tries a name's other addresses while the connect to its first goes unanswered; Lettuce knows only
 * the first. A socket cannot change its address, so if another answers sooner the connect fails
 * with {@link Superseded}, and the next one goes there.
 */
@ChannelHandler.Sharable
public final class AddressFallback extends ChannelOutboundHandlerAdapter {
  private static final long STAGGER_MILLIS = 250;
  private static final long REMEMBER = Nanos.ofMillis(30_000);

  /** Says that a connect is worth repeating at once. */
  public static final class Superseded extends ConnectException {
    private static final long serialVersionUID = 1;

    private Superseded(SocketAddress silent, SocketAddress answering) {
      super(silent + " does not answer, and " + answering + " does");
    }
  }

  private record Substitute(SocketAddress address, long until) {}

  private final AddressResolverGroup<?> resolvers;
  // By the text of the address that the name leads to first, which includes the name.
  private final Map<String, Substitute> substitutes = new ConcurrentHashMap<>();

  public AddressFallback(AddressResolverGroup<?> resolvers) {
    this.resolvers = resolvers;
  }

  @Override
  public void connect(
      ChannelHandlerContext context,
      SocketAddress first,
      SocketAddress local,
      ChannelPromise promise)
      throws Exception {
    substitutes.values().removeIf(substitute -> substitute.until() < Nanos.now());
    Substitute known = substitutes.get(first.toString());
    SocketAddress target = known == null ? first : known.address();
    if (first instanceof InetSocketAddress named && !named.isUnresolved()) {
      Attempt attempt = new Attempt(context.channel(), named, target, promise);
      attempt.after(STAGGER_MILLIS, attempt::resolve);
      promise.addListener(connect -> {
        if (known != null && !connect.isSuccess()) {
          substitutes.remove(first.toString(), known);
        }
      });
    }
    super.connect(context, target, local, promise);
  }

  /** One connect and its rivals, which end with it. Runs on the socket's event loop. */
  private final class Attempt {
    private final Channel channel;
    private final InetSocketAddress first;
    private final SocketAddress target;
    private final ChannelPromise promise;

    Attempt(
        Channel channel, InetSocketAddress first, SocketAddress target, ChannelPromise promise) {
      this.channel = channel;
      this.first = first;
      this.target = target;
      this.promise = promise;
    }

    void after(long millis, Runnable step) {
      Future<?> timer = channel.eventLoop().schedule(step, millis, TimeUnit.MILLISECONDS);
      promise.addListener(_ -> timer.cancel(false));
    }

    void resolve() {
      Future<? extends List<? extends SocketAddress>> all =
          resolvers
              .getResolver(channel.eventLoop())
              .resolveAll(
                  InetSocketAddress.createUnresolved(first.getHostString(), first.getPort()));
      all.addListener(_ -> {
        if (all.isSuccess()) {
          race(all.getNow().stream().filter(other -> !other.equals(target)).toList());
        }
      });
    }

    private void race(List<? extends SocketAddress> others) {
      if (others.isEmpty() || promise.isDone()) {
        return;
      }
      SocketAddress other = others.getFirst();
      ChannelFuture rival =
          new Bootstrap()
              .group(channel.eventLoop())
              .channel(channel.getClass())
              .disableResolver()
              .handler(new ChannelInboundHandlerAdapter())
              .connect(other);
      rival.addListener(_ -> {
        if (rival.isSuccess() && !promise.isDone()) {
          substitutes.put(first.toString(), new Substitute(other, Nanos.now() + REMEMBER));
          promise.tryFailure(new Superseded(target, other));
        }
      });
      promise.addListener(_ -> {
        var _ = rival.channel().close();
      });
      after(STAGGER_MILLIS, () -> race(others.subList(1, others.size())));
    }
  }
}
