package dev.carpool.bench.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.carpool.bench.load.Callers;
import dev.carpool.bench.load.Workload;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CellTest {
  @Test
  void readsEveryPart() {
    assertThat(Cell.parse(" GET:4K/8+500v@TLS,50% "))
        .isEqualTo(
            new Cell(
                "get:4k/8+500v@tls,50%", Workload.GET, 4096, new Callers(8, 500), Site.TLS, 50));
    assertThat(Cell.parse("1000v"))
        .isEqualTo(new Cell("1000v", Workload.MIXED, 64, new Callers(0, 1000), Site.LOCAL, 0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "mian", "gte/8", "8@moon", "get:9999m/1", "8,100%"})
  void refusesWhatItCannotRun(String text) {
    assertThatIllegalArgumentException().isThrownBy(() -> Cell.parse(text));
  }

  @Test
  void anEntryCarriesItsOwnJvmFlags() {
    String entry = "carpool-pool+-XX:+UseZGC+-Da=1";

    assertThat(Contender.of(entry)).isEqualTo(Contender.CARPOOL_POOL);
    assertThat(Contender.flags(entry)).containsExactly("-XX:+UseZGC", "-Da=1");
  }
}
