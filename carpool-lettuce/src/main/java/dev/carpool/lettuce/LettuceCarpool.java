package dev.carpool.lettuce;

import static java.util.Objects.requireNonNull;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.commons.CommonsCarpool;
import dev.carpool.lettuce.internal.client.ClientOwner;
import dev.carpool.lettuce.internal.client.Connects;
import dev.carpool.lettuce.internal.client.Target;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/**
 * Builds a validated pool of Lettuce connections, or one shared connection that heals itself. A
 * builder can build any number of times; each result is closed on its own.
 *
 * @param <C> the kind of connection
 */
public final class LettuceCarpool<C extends StatefulConnection<?, ?>> {
  /** A new client, and the way to open a connection from it. */
  private record Source<C>(CarpoolClient<?> client, Supplier<CompletionStage<C>> connect) {}

  private final Target target;
  private final Function<CarpoolClient.Builder, Source<C>> newSource;
  private final CarpoolClient.Builder settings = CarpoolClient.builder();
  private PoolConfig config = PoolConfig.defaults();
  private ClientOptions options = ClientOptions.create();

  private LettuceCarpool(Target target, Function<CarpoolClient.Builder, Source<C>> newSource) {
    this.target = target;
    this.newSource = newSource;
  }

  /**
   * Starts a builder for the URL of one server, of Sentinels or of a Unix socket.
   *
   * @throws IllegalArgumentException if the URL is invalid
   */
  public static LettuceCarpool<StatefulRedisConnection<String, String>> of(String url) {
    return of(url, StringCodec.UTF8);
  }

  /** As {@link #of(String)}, with a codec. */
  public static <K, V> LettuceCarpool<StatefulRedisConnection<K, V>> of(
      String url, RedisCodec<K, V> codec) {
    return of(Target.parse(List.of(url)), codec);
  }

  /** Starts a builder for one server, or for the primary that the URI's Sentinels name. */
  public static LettuceCarpool<StatefulRedisConnection<String, String>> of(RedisURI uri) {
    return of(uri, StringCodec.UTF8);
  }

  /** As {@link #of(RedisURI)}, with a codec. */
  public static <K, V> LettuceCarpool<StatefulRedisConnection<K, V>> of(
      RedisURI uri, RedisCodec<K, V> codec) {
    return of(Target.of(List.of(uri)), codec);
  }

  private static <K, V> LettuceCarpool<StatefulRedisConnection<K, V>> of(
      Target target, RedisCodec<K, V> codec) {
    requireNonNull(codec, "codec");
    RedisURI uri = target.uris().get(0);
    return new LettuceCarpool<>(
        target,
        settings -> {
          var client = settings.of(uri);
          return new Source<>(client, () -> client.lettuce().connectAsync(codec, uri));
        });
  }

  /**
   * Starts a builder for a cluster, given the URLs of one or more of its nodes.
   *
   * @throws IllegalArgumentException if there is no URL, or an invalid one
   */
  public static LettuceCarpool<StatefulRedisClusterConnection<String, String>> cluster(
      String... urls) {
    return cluster(Target.parse(List.of(urls)), StringCodec.UTF8);
  }

  /** Starts a builder for a cluster, given one or more of its nodes. */
  public static LettuceCarpool<StatefulRedisClusterConnection<String, String>> cluster(
      List<RedisURI> seeds) {
    return cluster(seeds, StringCodec.UTF8);
  }

  /** As {@link #cluster(List)}, with a codec. */
  public static <K, V> LettuceCarpool<StatefulRedisClusterConnection<K, V>> cluster(
      List<RedisURI> seeds, RedisCodec<K, V> codec) {
    return cluster(Target.of(seeds), codec);
  }

  private static <K, V> LettuceCarpool<StatefulRedisClusterConnection<K, V>> cluster(
      Target target, RedisCodec<K, V> codec) {
    requireNonNull(codec, "codec");
    return new LettuceCarpool<>(
        target,
        settings -> {
          var client = settings.cluster(target.uris());
          RedisClusterClient cluster = client.lettuce();
          return new Source<>(
              client,
              () -> {
                // Loads the topology the first time, which connectAsync leaves to its caller.
                cluster.getPartitions();
                return cluster.connectAsync(codec);
              });
        });
  }

  /** Sets the settings of {@link #pool}. */
  public LettuceCarpool<C> config(PoolConfig config) {
    this.config = requireNonNull(config, "config");
    return this;
  }

  /** Sets the settings of {@link #pool} from a Commons Pool config. */
  public LettuceCarpool<C> config(GenericObjectPoolConfig<?> config) {
    return config(CommonsCarpool.config(config));
  }

  /** Sets Lettuce's options: TLS, protocol, timeouts, topology refresh and the rest. */
  public LettuceCarpool<C> options(ClientOptions options) {
    this.options = requireNonNull(options, "options");
    return this;
  }

  /**
   * Takes the options, threads and other resources of the user's own client, which is not changed
   * and not shut down. Lettuce lets nobody read a client's address or listeners.
   */
  public LettuceCarpool<C> client(AbstractRedisClient client) {
    settings.resources(client.getResources());
    return options(client.getOptions());
  }

  /**
   * Declares module commands or renamed ones that are quick and change nothing. They are sent again
   * if their connection is lost.
   *
   * @throws IllegalArgumentException if a name is not one word, or is a command of Redis itself
   */
  public LettuceCarpool<C> readCommands(String... names) {
    settings.readCommands(names);
    return this;
  }

  /**
   * Declares module commands or renamed ones that are quick, may change data, and leave no state on
   * the connection. The pool keeps a connection that has run them, without asking the server.
   *
   * @throws IllegalArgumentException if a name is not one word, or is a command of Redis itself
   */
  public LettuceCarpool<C> writeCommands(String... names) {
    settings.writeCommands(names);
    return this;
  }

  /**
   * Returns a pool, which connects on demand. Closing a borrowed connection returns it.
   *
   * @throws IllegalArgumentException if the URL and the options contradict each other
   */
  public Carpool<C> pool() {
    Source<C> source = newSource.apply(settings.options(target.applyTo(options)));
    return source.client().owningPool(source.connect(), config);
  }

  /**
   * Connects, and returns one connection for all threads. It stays valid until it is closed,
   * however often its sockets are replaced.
   *
   * @throws io.lettuce.core.RedisException if the first connect fails
   * @throws IllegalArgumentException if the URL and the options contradict each other
   */
  public C shared() {
    Source<C> source = newSource.apply(settings.options(target.applyTo(options)));
    try {
      C connection = source.connect().get().toCompletableFuture().get();
      ((ClientOwner) connection).closer().own(source.client().lettuce());
      return connection;
    } catch (InterruptedException | ExecutionException | RuntimeException e) {
      source.client().close();
      throw Connects.explain(e);
    }
  }
}
