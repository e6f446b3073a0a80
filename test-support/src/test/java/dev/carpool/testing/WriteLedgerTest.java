package dev.carpool.testing;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WriteLedgerTest {
  @AutoClose private final RedisServer server = RedisServer.start();
  private final WriteLedger ledger = new WriteLedger("key");

  @Test
  void anAcknowledgedWriteMustRunExactlyOnce() {
    ledger.acknowledged(ledger.next());
    assertThatThrownBy(this::audit).hasMessageContaining("ran 0 times");
    write();
    audit();
    write();
    assertThatThrownBy(this::audit).hasMessageContaining("ran 2 times");
  }

  @Test
  void aRefusedWriteMustNotRun() {
    ledger.notRun(ledger.next());
    audit();
    write();
    assertThatThrownBy(this::audit).hasMessageContaining("ran 1 times");
  }

  private void write() {
    server.command("EVAL", WriteLedger.SCRIPT, "1", "key", "#0", "");
  }

  private void audit() {
    ledger.audit(List.of(server));
  }
}
