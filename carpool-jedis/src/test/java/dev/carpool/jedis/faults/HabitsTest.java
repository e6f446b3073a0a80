package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.socketTimeout;
import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static java.io.File.pathSeparator;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.commons.CommonsCarpool;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.redis.RedisUrl;
import dev.carpool.testing.ChildJvm;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.lang.module.ModuleFinder;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.Logger;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.RedisClient;

/** Guarantee 10 for ordinary habits and unusual servers. */
@SuppressWarnings("deprecation") // JedisPool is under test.
class HabitsTest {
  private static final Mode POOL = new Mode(false, true, Threads.PLATFORM);

  @ParameterizedTest
  @SideBySide
  @ValueSource(booleans = {true, false})
  void aBorrowerMayLogInAndTheNextIsNotLoggedIn(boolean batching) {
    PoolConfig config = PoolConfig.builder().testOnBorrow(true).build();
    try (RedisServer server = RedisServer.start("--requirepass", "secret");
        JedisPool pool =
            JedisCarpool.standalone(server.url()).config(config).batching(batching).pool()) {
      for (int i = 1; i <= 20; i++) {
        try (Jedis jedis = pool.getResource()) {
          assertThatThrownBy(() -> jedis.get("n")).hasMessageContaining("NOAUTH");
          assertThatThrownBy(() -> jedis.auth("mistyped")).hasMessageContaining("WRONGPASS");
          jedis.auth("secret");
          assertThat(jedis.incr("n")).isEqualTo(i);
        }
      }
      // RESET undoes a login, so it takes no new connection; one is spared for a slow machine.
      assertThat(JedisCarpool.engines(pool).getFirst().stats().created()).isLessThan(3);
    }
  }

  @Test
  @SideBySide
  void aServerWithoutPingIsUsed() {
    try (RedisServer server = RedisServer.start()) {
      server.command("ACL", "SETUSER", "app", "on", ">pw", "~*", "+get");
      assertReadsOnOneSocket(server, socketTimeout(20_000).user("app").password("pw"));
    }
    try (RedisServer server = RedisServer.startWithConfig("rename-command PING KNOCK")) {
      assertReadsOnOneSocket(server, socketTimeout(20_000));
    }
  }

  @Test
  @SideBySide
  void aServerThatCannotSaveServesReads() {
    try (RedisServer server = RedisServer.start()) {
      server.command("CONFIG", "SET", "save", "3600 1", "rdb-key-save-delay", "60000000");
      server.command("SET", "key", "value");
      server.command("BGSAVE");
      ProcessHandle.of(server.pid())
          .orElseThrow()
          .children()
          .forEach(ProcessHandle::destroyForcibly);
      eventually(() -> assertThat(server.info("rdb_last_bgsave_status")).isEqualTo("err"));
      assertReadsOnOneSocket(server, socketTimeout(20_000));
    }
  }

  private static void assertReadsOnOneSocket(
      RedisServer server, DefaultJedisClientConfig.Builder client) {
    try (Subject subject =
        POOL.open(server.url(), PoolConfig.builder().testOnBorrow(true), client)) {
      for (int i = 0; i < 5; i++) {
        assertThat(subject.get("k")).isNull();
      }
      assertThat(subject.stats().created()).isOne();
    }
  }

  @Test
  @SideBySide
  void aRenamedCommandIsLearnedFromTheServer() {
    try (RedisServer server = RedisServer.startWithConfig("rename-command INCR BUMP");
        Subject subject = POOL.openPatient(server.url())) {
      eventually(() -> {
        long before = subject.stats().destroyed();
        for (int i = 0; i < 20; i++) {
          subject.execute(raw("BUMP").add("n"));
        }
        assertThat(subject.stats().destroyed()).isEqualTo(before);
      });
    }
  }

  @Test
  @SideBySide
  void declaredCommandsShareWhereTheServerDescribesNone() {
    String config =
        "rename-command INCR BUMP\nrename-command GET FETCH\nrename-command COMMAND \"\"";
    try (RedisServer server = RedisServer.startWithConfig(config);
        RedisClient client =
            JedisCarpool.standalone(server.url())
                .readCommands("fetch")
                .writeCommands("BUMP")
                .client()) {
      for (long i = 1; i <= 20; i++) {
        assertThat(client.executeCommand(raw("BUMP").add("n"))).isEqualTo(i);
        assertThat(client.executeCommand(raw("FETCH").add("n"))).isNotNull();
      }
      assertThat(JedisCarpool.engines(client).getFirst().stats().created()).isOne();
    }
  }

  private static CommandArguments raw(String name) {
    return new CommandArguments(() -> name.getBytes(UTF_8));
  }

  @Test
  @SideBySide
  void aClientNameThatTheServerWouldRefuseIsNamed() {
    var builder =
        JedisCarpool.standalone("redis://127.0.0.1:1")
            .clientConfig(DefaultJedisClientConfig.builder().clientName("a b").build());
    assertThatThrownBy(builder::pool)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("clientName must not contain spaces");
  }

  @Test
  @SideBySide
  void aRuntimeWithoutJdkNetOpensSockets() {
    try (RedisServer server = RedisServer.start()) {
      List<String> flags = List.of("--limit-modules", "java.base,java.management,java.logging");
      ChildJvm.run(flags, ofSeconds(60), OneCall.class, server.url());
      assertThat(server.command("GET", "n")).isEqualTo("1");
    }
  }

  @Test
  @SideBySide
  void theModulePathOpensSockets(@TempDir Path directory) {
    // Jedis reads the rest of its dependencies from the class path.
    Path[] jars =
        Stream.of(
                Carpool.class,
                CommonsCarpool.class,
                RedisUrl.class,
                JedisCarpool.class,
                Jedis.class,
                GenericObjectPool.class,
                Logger.class)
            .map(type -> asJar(type, directory))
            .toArray(Path[]::new);
    String modules =
        ModuleFinder.of(jars).findAll().stream()
            .map(module -> module.descriptor().name())
            .collect(joining(","));
    List<String> flags =
        List.of(
            "--module-path=" + Stream.of(jars).map(Path::toString).collect(joining(pathSeparator)),
            "--add-modules=" + modules,
            "--limit-modules=java.management,java.logging," + modules);
    try (RedisServer server = RedisServer.start()) {
      assertThat(ChildJvm.run(flags, ofSeconds(60), OneCall.class, server.url()))
          .contains("named module: true");
      assertThat(server.command("GET", "n")).isEqualTo("1");
    }
  }

  /** A folder of classes is no automatic module. */
  private static Path asJar(Class<?> type, Path directory) {
    Path classes = location(type);
    if (!Files.isDirectory(classes)) {
      return classes;
    }
    Path jar = directory.resolve(type.getPackageName() + ".jar");
    String[] arguments = {"-c0f", jar.toString(), "-C", classes.toString(), "."};
    assertThat(ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, arguments))
        .isZero();
    return jar;
  }

  private static Path location(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }

  static final class OneCall {
    private OneCall() {}

    public static void main(String[] url) {
      assertThat(ModuleLayer.boot().findModule("jdk.net")).isEmpty();
      System.out.println("named module: " + JedisCarpool.class.getModule().isNamed());
      try (JedisPool pool = JedisCarpool.standalone(url[0] + "?timeout=20s").pool()) {
        pool.withResource(jedis -> jedis.incr("n"));
      }
    }
  }

  @Test
  @SideBySide
  void theEnginesControlsReachTheSpareSocket() throws Exception {
    try (RedisServer server = RedisServer.start();
        Subject subject = POOL.open(server.url(), trusting().maxTotal(1));
        AutoCloseable _ = subject.pin()) {
      Carpool<?> engine = subject.engine();
      for (Runnable control : List.<Runnable>of(engine::clear, engine::retireAll)) {
        subject.get("k");
        assertThat(server.clients()).isEqualTo(2);
        control.run();
        eventually(() -> assertThat(server.clients()).isOne());
      }
      subject.get("k");
      long pings = server.calls("ping");
      engine.reconfigure(engine.config().toBuilder().testOnBorrow(true).build());
      subject.get("k");
      assertThat(server.calls("ping")).isEqualTo(pings + 1);
    }
  }

  @Test
  @SideBySide
  void aBorrowsOwnMaxWaitIsKept() {
    PoolConfig config = PoolConfig.builder().maxTotal(1).build();
    try (RedisServer server = RedisServer.start();
        JedisPool pool =
            JedisCarpool.standalone(server.url()).config(config).batching(false).pool();
        Jedis _ = pool.getResource()) {
      assertThat(pool.getMaxWaitDuration()).isNegative();
      assertThatThrownBy(() -> pool.borrowObject(ofMillis(100))).hasMessageContaining("100 ms");
    }
  }
}
