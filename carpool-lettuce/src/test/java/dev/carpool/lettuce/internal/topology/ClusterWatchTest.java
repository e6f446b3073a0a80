package dev.carpool.lettuce.internal.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.lettuce.internal.client.GuardedClusterClient;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClusterWatchTest {
  @Test
  void aFormerMemberIsForgottenUnlessAConnectionStillLeadsToIt() {
    try (RedisCluster cluster = RedisCluster.start()) {
      RedisServer server = cluster.primaries().getFirst();
      List<RedisURI> seeds = List.of(RedisURI.create(server.url()));
      try (var client =
          GuardedClusterClient.create(
              null,
              ClusterClientOptions.create(),
              seeds,
              new CommandCatalog(List.of(), List.of(), System::nanoTime))) {
        client.connect().getConnection(server.host(), server.port()).sync().ping();
        ClusterWatch watch = Objects.requireNonNull(client.supervisor().cluster());

        // Nothing connects to these.
        for (int port = 1; port <= 5; port++) {
          watch.adopt(
              ClusterPartitionParser.parse(
                  "id%1$d %2$s:%1$d@0 master - 0 0 1 connected 0-16383"
                      .formatted(port, server.host())));
        }

        assertThat(
                IntStream.of(server.port(), 1, 2, 3, 4, 5)
                    .filter(
                        port -> watch.memberAt(new InetSocketAddress(server.host(), port)) != null))
            .containsExactly(server.port(), 4, 5);
      }
    }
  }
}
