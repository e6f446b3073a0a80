package dev.carpool.lettuce.internal.topology;

import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.topology.Address;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ConnectionInitializer;
import io.lettuce.core.protocol.RedisHandshakeHandler;
import io.lettuce.core.resource.ClientResources;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Ends the handshake with a cluster's member by checking that it is still in that cluster.
 *
 * <p>Lettuce's handshake cannot be extended, and Lettuce waits for the first handshake handler in
 * the pipeline. So a second one goes before Lettuce's and runs it, while this handler, behind both,
 * keeps the socket from looking active meanwhile.
 */
public final class IdentityHandshake extends ChannelInboundHandlerAdapter
    implements ConnectionInitializer {
  private final ClusterWatch cluster;
  private final RedisHandshakeHandler lettuces;

  private IdentityHandshake(ClusterWatch cluster, RedisHandshakeHandler lettuces) {
    this.cluster = cluster;
    this.lettuces = lettuces;
  }

  /** Adds the check to a new socket, before anything else looks for the handshake handler. */
  public static void install(
      Channel channel, ClusterWatch cluster, ClientResources resources, Duration timeout) {
    ChannelPipeline pipeline = channel.pipeline();
    ChannelHandlerContext lettuces = pipeline.context(RedisHandshakeHandler.class);
    var check = new IdentityHandshake(cluster, (RedisHandshakeHandler) lettuces.handler());
    // Lettuce's handler keeps its own timeout, and the check gets as much again.
    var both = new RedisHandshakeHandler(check, resources, timeout.multipliedBy(2));
    pipeline.addBefore(lettuces.name(), null, both).addAfter(lettuces.name(), null, check);
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {}

  @Override
  public CompletionStage<Void> initialize(Channel channel) {
    ChannelPipeline pipeline = channel.pipeline();
    Address member = cluster.memberAt(pipeline.get(SocketGuard.class).peer());
    CompletableFuture<Void> done = new CompletableFuture<>();
    pipeline.context(RedisHandshakeHandler.class).fireChannelActive();
    CompletionStage<Void> handshake = lettuces.channelInitialized();
    var _ =
        (member == null ? handshake : check(channel, member, handshake))
            .whenComplete((_, failure) -> {
              if (channel.eventLoop().inEventLoop()) {
                finish(pipeline, done, failure);
              } else {
                channel.eventLoop().execute(() -> finish(pipeline, done, failure));
              }
            });
    return done;
  }

  private void finish(
      ChannelPipeline pipeline, CompletableFuture<Void> done, @Nullable Throwable failure) {
    if (failure != null) {
      done.completeExceptionally(unwrap(failure));
    } else if (pipeline.channel().isActive()) {
      pipeline.remove(lettuces).remove(this);
      done.complete(null);
    }
  }

  /**
   * The question travels behind the handshake's first command, and so costs no round trip. If that
   * has not logged in, it is refused and asked again.
   */
  private CompletionStage<Void> check(
      Channel channel, Address member, CompletionStage<Void> handshake) {
    CompletionStage<Reply> early = askNodes(channel);
    return handshake
        .thenCompose(_ -> early)
        .thenCompose(reply -> reply.error() == null ? early : askNodes(channel))
        .thenCompose(reply ->
            cluster
                .check(reply, member)
                .exceptionally(refusal -> {
                  throw new RedisConnectionException(
                      member + " is not used: " + unwrap(refusal).getMessage());
                }));
  }

  private static CompletionStage<Reply> askNodes(Channel channel) {
    var arguments = new CommandArgs<>(StringCodec.UTF8).add("NODES");
    var nodes =
        new AsyncCommand<>(
            new Command<>(CommandType.CLUSTER, new StatusOutput<>(StringCodec.UTF8), arguments));
    // If the socket is lost, the handshake handler fails by itself.
    var _ = channel.writeAndFlush(nodes);
    return nodes
        .thenApply(Reply::ofText)
        .exceptionallyCompose(failure ->
            unwrap(failure) instanceof RedisCommandExecutionException error
                ? CompletableFuture.completedFuture(
                    Reply.ofError(String.valueOf(error.getMessage())))
                : CompletableFuture.failedFuture(failure));
  }

  private static Throwable unwrap(Throwable failure) {
    return failure instanceof CompletionException && failure.getCause() != null
        ? failure.getCause()
        : failure;
  }
}
