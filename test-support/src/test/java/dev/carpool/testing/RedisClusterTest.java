package dev.carpool.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class RedisClusterTest {
  @Test
  void promotesReplicasOnRequestAndAfterACrash() {
    try (RedisCluster cluster = RedisCluster.start()) {
      assertThat(cluster.nodes()).hasSize(6);
      RedisServer first = cluster.ownerOf("key");
      RedisServer second = cluster.replicasOf(first).get(0);
      first.command("SET", "key", "value");

      cluster.promote(second);
      assertThat(cluster.ownerOf("key")).isSameAs(second);

      second.kill();
      cluster.awaitReady();
      assertThat(cluster.ownerOf("key")).isSameAs(first);
      assertThat(first.command("GET", "key")).isEqualTo("value");

      cluster.remove(second);
      assertThat(first.command("CLUSTER", "INFO")).contains("cluster_known_nodes:5");
    }
  }

  @Test
  void movesASlotStepByStepToANewNodeWithPasswordAndTls() {
    try (RedisCluster cluster =
        RedisCluster.builder()
            .replicas(0)
            .password("secret")
            .tls(Certificates.trusted().server())
            .start()) {
      RedisServer source = cluster.ownerOf("{a}");
      source.command("MSET", "{a}1", "one", "{a}2", "two");
      RedisServer target = cluster.addPrimary();

      SlotMigration migration = cluster.beginMigration(cluster.slotOf("{a}"), target);
      migration.move("{a}1");
      assertThatThrownBy(() -> source.command("GET", "{a}1")).hasMessageStartingWith("ASK");
      assertThat(source.command("GET", "{a}2")).isEqualTo("two");

      migration.finish();
      assertThatThrownBy(() -> source.command("GET", "{a}2")).hasMessageStartingWith("MOVED");
      assertThat(target.command("MGET", "{a}1", "{a}2")).isEqualTo("one\ntwo");
    }
  }
}
