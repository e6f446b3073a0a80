package dev.carpool.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonObject;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class DemoTest {
  @Test
  void runsBothActsOnAThrowawayServerAndStopsIt() {
    List<ProcessHandle> before = ProcessHandle.current().children().toList();
    Run run = Run.of("demo", "--json", "--threads", "32", "--duration", "1s").succeeded();
    assertThat(ProcessHandle.current().children()).isSubsetOf(before);
    assertThat(run.err()).contains("Round 3 of 3: Carpool", "Server frozen");

    for (String side : List.of("jedisPool", "carpool")) {
      assertThat(figure(run, "load", side, "commandsPerSecond")).isPositive();
      assertThat(figure(run, "load", side, "p99Millis"))
          .isGreaterThanOrEqualTo(figure(run, "load", side, "p50Millis"));
      assertThat(figure(run, "load", side, "sockets")).isBetween(1.0, 8.0);
      assertThat(figure(run, "load", side, "serverCpuMicrosPerCommand")).isPositive();
      assertThat(figure(run, "freeze", side, "recoveryMillis")).isPositive();
    }
    assertThat(figure(run, "freeze", "jedisPool", "hungCallers")).isPositive();
    assertThat(figure(run, "freeze", "jedisPool", "longestCallMillis")).isGreaterThan(6000);
    assertThat(figure(run, "freeze", "carpool", "hungCallers")).isZero();
  }

  @Test
  void printsTheActsSideBySide() {
    assertThat(
            Run.of("demo", "--threads", "4", "--duration", "0.2s", "--freeze", "0.1s")
                .succeeded()
                .out())
        .containsPattern("JedisPool +Carpool")
        .containsPattern("Commands a second +[\\d,]+ +[\\d,]+")
        .containsPattern("Wrong replies +0 +0")
        .contains("p50", "p99", "Sockets", "Server CPU", "Server frozen for 100ms");
  }

  @Test
  void onTheUsersServerTouchesOnlyItsOwnKeysWhichExpire() {
    try (var server = RedisServer.start()) {
      server.command(
          "ACL",
          "SETUSER",
          "demo",
          "on",
          ">hunter2",
          "~carpool-demo:*",
          "+get",
          "+set",
          "+ping",
          "+select");
      String url = "demo:@" + server.host() + ":" + server.port() + "/2";
      Run run =
          Run.with(
                  Map.of("CARPOOL_PASSWORD", "hunter2"),
                  "demo",
                  "--json",
                  "--url",
                  url,
                  "--threads",
                  "8",
                  "--duration",
                  "0.5s")
              .succeeded()
              .without("hunter2");
      assertThat(run.json().get("freeze").isJsonNull()).isTrue();
      assertThat(side(run, "load", "carpool").get("serverCpuMicrosPerCommand").isJsonNull())
          .isTrue();
      assertThat(server.command("INFO", "keyspace").lines().skip(1))
          .singleElement()
          .asString()
          .startsWith("db2:keys=8,expires=8,");
      assertThat((double) (server.calls("get") + server.calls("set")))
          .isEqualTo(
              figure(run, "load", "jedisPool", "repliesChecked")
                  + figure(run, "load", "carpool", "repliesChecked"));
      await().until(() -> server.clients() == 0);
    }
  }

  @Test
  void failsOnAWrongReply() throws Exception {
    try (var server = RedisServer.start()) {
      Future<Run> demo = startDemo(server, "2s");
      await()
          .atMost(Duration.ofMinutes(1))
          .pollInterval(Duration.ofMillis(5))
          .until(() -> server.command("FLUSHALL").equals("OK") && demo.isDone());
      assertThat(demo.get().exitCode()).isOne();
      assertThat(demo.get().err())
          .containsPattern("Wrong replies: [1-9]\\d* through JedisPool, [1-9]");
    }
  }

  @Test
  void endsWhenTheUsersServerFreezes() throws Exception {
    try (var server = RedisServer.start()) {
      Future<Run> demo = startDemo(server, "5min");
      await().until(() -> server.calls("get") > 0);
      server.freeze();
      assertThat(demo.get().exitCode()).isOne();
      assertThat(demo.get().err()).contains("carpool: A call through JedisPool failed");
    }
  }

  @Test
  void explainsAServerThatItCannotUse() {
    try (var server = RedisServer.start("--requirepass", "hunter2")) {
      Run.of("demo", "--url", server.url()).failed(1, "NOAUTH", "CARPOOL_PASSWORD");
      server.kill();
      Run.of("demo", "--url", server.url()).failed(1, "Cannot connect", "refused");
    }
  }

  private static Future<Run> startDemo(RedisServer server, String duration) {
    return Threads.PLATFORM.submit(
        () -> Run.of("demo", "--url", server.url(), "--threads", "16", "--duration", duration));
  }

  private static double figure(Run run, String act, String side, String name) {
    return side(run, act, side).get(name).getAsDouble();
  }

  private static JsonObject side(Run run, String act, String side) {
    return run.json().getAsJsonObject(act).getAsJsonObject(side);
  }
}
