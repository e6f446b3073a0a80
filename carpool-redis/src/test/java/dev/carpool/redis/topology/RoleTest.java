package dev.carpool.redis.topology;

import static dev.carpool.redis.topology.SimulatedNetwork.words;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.topology.SimulatedNetwork.Server;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Asking a server what it is, and what follows from a READONLY reply. */
class RoleTest {
  private final SimulatedNetwork network = new SimulatedNetwork();
  private final Server server = network.server("server");

  private Role role() {
    CompletableFuture<Role> role = Role.at(server.connector()).toCompletableFuture();
    network.run(SimulatedNetwork.QUESTION_TIMEOUT);
    assertThat(network.openConnections()).isZero();
    return role.resultNow();
  }

  /** Kvrocks and Dragonfly say "slave", and a bare HELLO changes Kvrocks's protocol. */
  @ParameterizedTest
  @CsvSource({"master, PRIMARY", "primary, PRIMARY", "replica, REPLICA", "slave, REPLICA"})
  void helloNamesTheProtocolAndEitherWordIsUnderstood(String word, Role role) {
    server.answersAs(word);

    assertThat(role()).isEqualTo(role);
    assertThat(server.asked).containsExactly("HELLO 2");
  }

  @Test
  void aCommandThatIsRenamedOrDeniedGivesWayToTheNext() {
    Reply refusal = Reply.ofError("NOPERM");
    server.script = command -> command.equals("ROLE") ? words("slave") : refusal;
    assertThat(role()).isEqualTo(Role.REPLICA);

    Reply info = Reply.ofText("# Replication\r\nrole:master\r\n");
    server.script = command -> command.startsWith("INFO") ? info : refusal;
    assertThat(role()).isEqualTo(Role.PRIMARY);

    server.script = _ -> refusal;
    assertThat(role()).isEqualTo(Role.UNKNOWN);
  }

  @Test
  void aServerThatIsFrozenOrDownDoesNotSay() {
    server.frozen = true;
    assertThat(role()).isEqualTo(Role.UNKNOWN);
    server.down = true;
    assertThat(role()).isEqualTo(Role.UNKNOWN);
  }

  @Test
  void aReplicaKeepsItsSocketsAndAMovedAddressIsFoundWithinTwoSeconds() {
    AtomicInteger moves = new AtomicInteger();
    DemotionCheck check =
        new DemotionCheck(server.connector(), network::now, moves::incrementAndGet);
    server.answersAs("slave");
    refuseWritesFor(60_000, check);
    assertThat(moves).hasValue(0);
    assertThat(server.asked).hasSizeBetween(30, 33);

    server.answersAs("master");
    refuseWritesFor(2000, check);

    assertThat(moves).hasValue(1);
  }

  @Test
  void aServerThatNamesNoRoleIsLeftOnlyIfItTakesNewConnections() {
    AtomicInteger moves = new AtomicInteger();
    DemotionCheck check =
        new DemotionCheck(server.connector(), network::now, moves::incrementAndGet);
    server.script = _ -> Reply.ofError("ERR max number of clients reached");
    refuseWritesFor(10_000, check);
    assertThat(moves).hasValue(0);

    server.script = _ -> Reply.ofError("NOPERM");
    refuseWritesFor(2000, check);

    assertThat(moves).hasValue(1);
  }

  private void refuseWritesFor(long millis, DemotionCheck check) {
    for (long passed = 0; passed < millis; passed += 10) {
      check.onReadOnly();
      network.run(10);
    }
  }
}
