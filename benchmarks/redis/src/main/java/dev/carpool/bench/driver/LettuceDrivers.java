package dev.carpool.bench.driver;

import dev.carpool.Carpool;
import dev.carpool.bench.driver.Endpoint.Topology;
import dev.carpool.lettuce.CarpoolClient;
import dev.carpool.lettuce.LettuceCarpool;
import dev.carpool.testing.SentinelGroup;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.lettuce.core.support.ConnectionPoolSupport;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.pool2.ObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** The lines that build each Lettuce contender. */
public final class LettuceDrivers {

  private LettuceDrivers() {}

  public static Driver stock(Endpoint at, boolean share) {
    return stock(at, ClientResources.create(), share);
  }

  /** A shared connection that saves system calls with Netty's own handler, as an expert's would. */
  public static Driver tuned(Endpoint at) {
    var consolidation =
        new NettyCustomizer() {
          @Override
          public void afterChannelInitialized(Channel channel) {
            channel.pipeline().addFirst(new FlushConsolidationHandler(256, true));
          }
        };
    return stock(at, ClientResources.builder().nettyCustomizer(consolidation).build(), true);
  }

  private static Driver stock(Endpoint at, ClientResources resources, boolean share) {
    if (at.topology() == Topology.CLUSTER) {
      RedisClusterClient client = RedisClusterClient.create(resources, uri(at));
      return stock(client, client::connect, client::connectPubSub, share);
    }
    RedisClient client = RedisClient.create(resources, uri(at));
    return stock(client, client::connect, client::connectPubSub, share);
  }

  private static Driver stock(
      AbstractRedisClient client,
      Supplier<StatefulConnection<String, String>> connect,
      Supplier<StatefulRedisPubSubConnection<String, String>> subscribers,
      boolean share) {
    ObjectPool<StatefulConnection<String, String>> pool =
        ConnectionPoolSupport.createGenericObjectPool(connect, new GenericObjectPoolConfig<>());
    return new LettuceDriver(
        share ? connect.get() : null,
        () -> borrow(pool),
        subscribers,
        () -> {
          pool.close();
          client.shutdown();
          client.getResources().shutdown().syncUninterruptibly();
        });
  }

  public static Driver carpool(Endpoint at, boolean share) {
    return at.topology() == Topology.CLUSTER
        ? carpool(LettuceCarpool.cluster(List.of(uri(at))), at, share)
        : carpool(LettuceCarpool.of(uri(at)), at, share);
  }

  private static <C extends StatefulConnection<String, String>> Driver carpool(
      LettuceCarpool<C> builder, Endpoint at, boolean share) {
    Carpool<C> pool = builder.pool();
    List<CarpoolClient<?>> subscribers = new ArrayList<>();
    return new LettuceDriver(
        share ? builder.shared() : null,
        () -> pool.borrow().get(),
        () -> {
          // Any one node of a cluster delivers every message.
          CarpoolClient<RedisClient> client =
              CarpoolClient.of(uri(at), ClientOptions.create(), null);
          subscribers.add(client);
          return client.lettuce().connectPubSub();
        },
        () -> {
          pool.close();
          subscribers.forEach(CarpoolClient::close);
        });
  }

  private static <T> T borrow(ObjectPool<T> pool) {
    try {
      return pool.borrowObject();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  private static RedisURI uri(Endpoint at) {
    RedisURI.Builder uri = RedisURI.builder().withClientName(at.clientName());
    if (at.topology() == Topology.SENTINEL) {
      at.ports().forEach(port -> uri.withSentinel(Endpoint.HOST, port));
      return uri.withSentinelMasterId(SentinelGroup.NAME).build();
    }
    return uri.withHost(Endpoint.HOST).withPort(at.port()).withSsl(at.tls()).build();
  }
}
