package dev.carpool.cli.internal.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class QuantitiesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "50000", "50k", "50K", " 50 k ", "50_000", "50,000", "50 000", "50\u202f000", "50'000",
        "0.05M", "0.050m", "0,05M", "5e4", "+50000", "050000", "50000.0", "50k/s", "50000 / sec",
        "50k qps", "50000 ops/s", "50.000k"
      })
  void readsARateHoweverItIsTyped(String typed) {
    assertThat(Quantities.rate(typed)).isEqualTo(50_000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1,250,000", "1.250.000", "1 250 000", "1.25M", "1.250M", "1250k"})
  void readsMillions(String typed) {
    assertThat(Quantities.count(typed)).isEqualTo(1_250_000);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "0.5ms",
        ".5ms",
        "0,5ms",
        "0,500 ms",
        "0.500MS",
        "500us",
        "500\u00b5s",
        "500\u03bcs",
        " 500 usec ",
        "500_000ns",
        "0.0005s",
        "5e-4 seconds"
      })
  void readsADurationHoweverItIsTyped(String typed) {
    assertThat(Quantities.duration(typed)).isEqualTo(Duration.ofNanos(500_000));
  }

  @ParameterizedTest
  @CsvSource({"1.500ms,PT0.0015S", "2min,PT2M", "1h,PT1H"})
  void readsOtherDurations(String typed, Duration expected) {
    assertThat(Quantities.duration(typed)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          50.000   | could be 50000 or 50
          1,500k   | could be 1500k or 1.5k
          1.5      | not a whole number
          1,5      | not a whole number
          5 0      | misplaced separators
          1,00,0   | misplaced separators
          0        | must be from 1
          -5       | must be from 1
          1e99     | must be from 1
          5g       | unknown suffix
          50k/min  | unknown suffix
          10\u2074 | is not a rate
          many     | is not a rate
          ''       | is not a rate
          """)
  void refusesARateWithTheReason(String typed, String reason) {
    assertThatThrownBy(() -> Quantities.rate(typed))
        .isInstanceOf(TypeConversionException.class)
        .hasMessageContaining(reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1       | has no unit
          1m      | minutes or milliseconds
          1,500us | could be 1500us or 1.5us
          1 week  | unknown unit
          0ms     | more than zero
          -1ms    | more than zero
          25h     | at most 24h
          1s500ms | is not a duration
          """)
  void refusesADurationWithTheReason(String typed, String reason) {
    assertThatThrownBy(() -> Quantities.duration(typed))
        .isInstanceOf(TypeConversionException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void refusesHugeInputWithoutRepeatingIt() {
    assertThatThrownBy(() -> Quantities.count("9".repeat(1_000_000)))
        .hasMessageStartingWith("it is too long");
  }
}
