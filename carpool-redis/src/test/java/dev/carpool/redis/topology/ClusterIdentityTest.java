package dev.carpool.redis.topology;

import static dev.carpool.redis.topology.SimulatedNetwork.QUESTION_TIMEOUT;
import static dev.carpool.redis.topology.SimulatedNetwork.address;
import static dev.carpool.redis.topology.SimulatedNetwork.words;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.spi.Reply;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The client knows nodes a, b and c, and its seed is a. "a1" is the node with id 1 at address a.
 */
class ClusterIdentityTest {
  private final SimulatedNetwork network = new SimulatedNetwork();
  private final ClusterIdentity identity = new ClusterIdentity(List.of(address("a")));

  @BeforeEach
  void discover() {
    cluster("a1", "b2", "c3");
    assertThat(after(10, query())).isCompleted();
  }

  /** Has each of the nodes answer CLUSTER SLOTS with them all, and returns that reply. */
  private Reply cluster(String... nodes) {
    Reply slots =
        Reply.ofItems(
            Stream.of(nodes)
                .map(node -> words(node.substring(0, 1), "1", node.substring(1)))
                .map(node -> Reply.ofItems(List.of(Reply.ofText("0"), Reply.ofText("1"), node)))
                .toList());
    for (String node : nodes) {
      network.server(node.substring(0, 1)).script = _ -> slots;
    }
    return slots;
  }

  private CompletableFuture<List<String>> query() {
    return ClusterQuery.run(
            identity, SlotRange.FORMAT, node -> network.server(node).connector(), network)
        .thenApply(view -> view.nodeIds().stream().sorted().toList())
        .toCompletableFuture();
  }

  private CompletableFuture<Void> check(Reply slots) {
    return identity.check(slots, address("a"), SlotRange.FORMAT, this::query).toCompletableFuture();
  }

  private <T> CompletableFuture<T> after(long millis, CompletableFuture<T> result) {
    network.run(millis);
    return result;
  }

  @Test
  void frozenNodesCostAMomentEachAndKeepNoConnection() {
    network.server("a").frozen = true;
    network.server("b").frozen = true;

    assertThat(after(410, query())).isCompletedWithValue(List.of("1", "2", "3"));
    assertThat(network.openConnections()).isZero();
  }

  @Test
  void anotherClusterAtAMembersAddressIsRefusedAndItsMapIsNotTaken() {
    cluster("b2", "c3");
    Reply foreign = cluster("a7", "x8", "y9");

    assertThat(after(10, check(foreign)).exceptionNow()).hasMessageContaining("another cluster");
    assertThat(after(10, query())).isCompletedWithValue(List.of("2", "3"));
  }

  @Test
  void aNodeThatWasResetAndJoinedAnotherClusterIsRefused() {
    cluster("b2", "c3");
    Reply foreign = cluster("a1", "x8", "y9");

    assertThat(after(10, check(foreign)).exceptionNow()).hasMessageContaining("another cluster");
  }

  @Test
  void silentMembersAreNoReasonToMoveToAnotherCluster() {
    network.server("b").frozen = true;
    network.server("c").frozen = true;
    cluster("a7", "x8", "y9");

    assertThat(after(QUESTION_TIMEOUT + 500, query()).exceptionNow())
        .hasMessageContaining("a:1: it belongs to another cluster");
  }

  @Test
  void theSeedLeadsOnOnceTheOtherMembersRefuseConnections() {
    network.server("b").down = true;
    network.server("c").down = true;
    cluster("a7", "x8", "y9");

    assertThat(after(10, query())).isCompletedWithValue(List.of("7", "8", "9"));
  }

  @Test
  void aClusterThatIsSetUpAnewOnTheSameAddressesIsTheSame() {
    assertThat(check(cluster("a7", "b8", "c9"))).isCompleted();
  }

  @Test
  void aClusterThatHasReplacedMostOfItsNodesIsTheSame() {
    network.server("b").down = true;
    network.server("c").down = true;

    assertThat(after(10, check(cluster("a1", "x8", "y9")))).isCompleted();
  }

  @Test
  void anErrorSaysNothingOfTheClusterUnlessTheServerIsStandalone() {
    assertThat(check(Reply.ofError("NOPERM no"))).isCompleted();
    assertThat(check(Reply.ofError("LOADING wait"))).isCompleted();
    assertThat(
            check(Reply.ofError("ERR This instance has cluster support disabled")).exceptionNow())
        .hasMessageContaining("standalone");
  }

  @Test
  void aNodeWithoutAHostIsAtTheOneThatWasAsked() {
    Reply node = Reply.ofItems(List.of(Reply.NIL, Reply.ofText("7001")));
    Reply range = Reply.ofItems(List.of(Reply.ofText("0"), Reply.ofText("16383"), node));

    assertThat(SlotRange.FORMAT.read(Reply.ofItems(List.of(range)), address("a")).nodes())
        .containsExactly(new Address("a", 7001));
  }
}
