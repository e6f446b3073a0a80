package dev.carpool.project;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TestSourceTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ATest | true  | @Test void a() { shown( 1 ); }
          ATest | true  | @Test void a() { b(); } void b() { c(); } void c() { shown(1); }
          ATest | true  | @Test void a() { start(B.class); } class B { void c() { shown(1); } }
          ATest | false | @Test void a() {} void b() { shown(1); }
          ATest | false | @Test void a() { /* b(); */ } void b() { shown(1); }
          ATest | false | @Test void a() { /* shown(1); */ }
          ATest | false | @Disabled @Test void a() { shown(1); }
          ASoak | false | @Test void a() { shown(1); }
          """)
  void runsWhatATestLeadsTo(String name, boolean runs, String members) {
    var source = new TestSource(name + ".java", "class " + name + " {" + members + "}");
    assertThat(source.runs("shown(1); // as a page has it")).isEqualTo(runs);
  }
}
