package dev.carpool.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the arrows between modules. The compiler sees to it that code follows its pom. */
class ArchitectureTest {
  /** The modules that each may depend on, outside its tests. */
  private static final Map<String, Set<String>> ARROWS =
      Map.of(
          "carpool-bom", Set.of(),
          "carpool-core", Set.of(),
          "carpool-commons", Set.of("carpool-core"),
          "carpool-redis", Set.of(),
          "carpool-jedis", Set.of("carpool-core", "carpool-commons", "carpool-redis"),
          "carpool-lettuce", Set.of("carpool-core", "carpool-commons", "carpool-redis"),
          "carpool-micrometer", Set.of("carpool-core"),
          "carpool-spring-boot-starter",
              Set.of(
                  "carpool-core",
                  "carpool-commons",
                  "carpool-redis",
                  "carpool-jedis",
                  "carpool-lettuce",
                  "carpool-micrometer"),
          "carpool-cli",
              Set.of("carpool-core", "carpool-redis", "carpool-jedis", "server-launcher"));

  /** The libraries that each may use beside SLF4J. The starter's are Spring's to choose. */
  private static final Map<String, Set<String>> LIBRARIES =
      Map.of(
          "carpool-commons", Set.of("commons-pool2"),
          "carpool-jedis", Set.of("jedis", "commons-pool2"),
          "carpool-lettuce", Set.of("lettuce-core", "commons-pool2"),
          "carpool-micrometer", Set.of("micrometer-core"),
          "carpool-cli", Set.of("jedis", "picocli", "gson", "HdrHistogram", "slf4j-nop"));

  private static final String STARTER = "carpool-spring-boot-starter";
  private static final Pattern PACKAGE = Pattern.compile("(?m)^package ([\\w.]+);");
  private static final Pattern INTERNAL_PACKAGE =
      Pattern.compile("\\b(dev\\.carpool(?:\\.[a-z]\\w*)*?\\.internal(?:\\.[a-z]\\w*)*)");

  static List<MavenModule> published() {
    return MavenModule.all().stream().filter(module -> !module.isUnpublished()).toList();
  }

  @ParameterizedTest
  @MethodSource("published")
  void dependsOnlyAlongItsArrows(MavenModule module) {
    assertThat(ARROWS)
        .as("a module has arrows or sets maven.install.skip")
        .containsKey(module.name());
    assertThat(module.dependencies("groupId='dev.carpool'")).isSubsetOf(ARROWS.get(module.name()));
  }

  @ParameterizedTest
  @MethodSource("published")
  void bringsInNoDriverUnasked(MavenModule module) {
    if (module.name().equals(STARTER)) {
      assertThat(module.dependencies("not(optional='true' or scope='provided')"))
          .doesNotContain("jedis", "lettuce-core", "spring-boot-starter-data-redis");
    } else {
      assertThat(module.dependencies("groupId!='dev.carpool' and artifactId!='slf4j-api'"))
          .isSubsetOf(LIBRARIES.getOrDefault(module.name(), Set.of()));
    }
  }

  @ParameterizedTest
  @MethodSource("published")
  void forcesNoPrivateMemberOpen(MavenModule module) {
    assertThat(module.sources("main"))
        .noneMatch(
            file -> code(file).matches("(?s).*(etAccessible|makeAccessible|privateLookupIn)\\(.*"));
  }

  @Test
  void testSupportKnowsNoDriver() {
    assertThat(MavenModule.named("test-support").dependencies("true()"))
        .containsExactly("server-launcher");
    assertThat(MavenModule.named("server-launcher").dependencies("true()")).isEmpty();
  }

  @Test
  void noClassSitsInAnotherProjectsPackage() {
    assertThat(published().stream().flatMap(module -> module.sources("main").stream()))
        .isNotEmpty()
        .allSatisfy(file -> assertThat(packageOf(file)).matches("dev\\.carpool(\\..+)?"));
  }

  @Test
  void noModuleUsesAnothersInternalPackages() {
    Map<String, MavenModule> owners = packageOwners();
    for (MavenModule module : MavenModule.all()) {
      for (Path file :
          Stream.of("main", "test").flatMap(s -> module.sources(s).stream()).toList()) {
        for (String used : Checkout.findAll(INTERNAL_PACKAGE, code(file))) {
          assertThat(owners.getOrDefault(used, module))
              .as("the owner of %s, which %s uses", used, file)
              .isEqualTo(module);
        }
      }
    }
  }

  /** Fails on a package that two modules share, which the module path would refuse. */
  private static Map<String, MavenModule> packageOwners() {
    Map<String, MavenModule> owners = new HashMap<>();
    for (MavenModule module : MavenModule.all()) {
      for (Path file : module.sources("main")) {
        assertThat(owners.computeIfAbsent(packageOf(file), name -> module))
            .as("the owner of the package of %s", file)
            .isEqualTo(module);
      }
    }
    return owners;
  }

  private static String packageOf(Path file) {
    return Checkout.findAll(PACKAGE, code(file)).get(0);
  }

  private static String code(Path file) {
    return Checkout.withoutComments(Checkout.read(file));
  }
}
