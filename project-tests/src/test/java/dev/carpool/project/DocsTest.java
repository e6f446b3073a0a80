package dev.carpool.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the docs' code running and their links whole. */
class DocsTest {
  private static final Pattern JAVA_BLOCK = Pattern.compile("(?ms)^ *```java *$(.*?)^ *```");
  private static final Pattern ANY_BLOCK = Pattern.compile("(?ms)^ *```.*?^ *```");
  private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?![a-z]+:)([^)\\s]+)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ +(.+)$");

  private static final List<TestSource> TESTS =
      MavenModule.all().stream()
          .flatMap(module -> module.sources("test").stream())
          .map(file -> new TestSource(file.getFileName().toString(), Checkout.read(file)))
          .toList();

  static Stream<Path> pages() {
    return Stream.concat(
            Stream.of("README.md", "CHANGELOG.md").map(Checkout.ROOT::resolve),
            Checkout.files(Checkout.ROOT.resolve("docs"), ".md").stream())
        .map(Checkout.ROOT::relativize);
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyJavaBlockIsRunByATest(Path page) {
    List<String> untested =
        Checkout.findAll(JAVA_BLOCK, Checkout.read(Checkout.ROOT.resolve(page))).stream()
            .filter(block -> TESTS.stream().noneMatch(test -> test.runs(block)))
            .toList();
    assertThat(untested).as("Java blocks of %s that no test runs", page).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyRelativeLinkResolves(Path page) {
    Path file = Checkout.ROOT.resolve(page);
    String text = prose(file).replaceAll("`[^`\\n]*`", "");
    List<String> broken =
        Checkout.findAll(RELATIVE_LINK, text).stream()
            .filter(link -> !resolves(file, link))
            .toList();
    assertThat(broken).as("broken links in %s", page).isEmpty();
  }

  private static boolean resolves(Path page, String link) {
    String[] parts = link.split("#", 2);
    Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
    return Files.exists(target)
        && (parts.length == 1 || anchors(target).anyMatch(parts[1]::equals));
  }

  private static Stream<String> anchors(Path page) {
    return Checkout.findAll(HEADING, prose(page)).stream()
        .map(
            title -> title.toLowerCase(Locale.ROOT).replaceAll("[^\\w\\- ]", "").replace(' ', '-'));
  }

  private static String prose(Path page) {
    return ANY_BLOCK.matcher(Checkout.read(page)).replaceAll("");
  }
}
