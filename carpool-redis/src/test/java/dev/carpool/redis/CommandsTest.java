package dev.carpool.redis;

import static dev.carpool.redis.Words.command;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandsTest {
  private static final Set<String> SHARED_WITHOUT_A_FLAG =
      Set.of(
          "ping",
          "echo",
          "time",
          "publish",
          "spublish",
          "eval",
          "evalsha",
          "fcall",
          "eval_ro",
          "evalsha_ro",
          "fcall_ro",
          "script|load",
          "script|exists",
          "object|help",
          "xinfo|help",
          "xgroup|help");

  @Test
  void theAllowListAgreesWithTheServer() {
    List<List<?>> described = new ArrayList<>();
    try (RedisServer server = RedisServer.start()) {
      for (Object entry : (List<?>) server.reply("COMMAND")) {
        List<?> subcommands = (List<?>) ((List<?>) entry).get(9);
        for (Object leaf : subcommands.isEmpty() ? List.of(entry) : subcommands) {
          described.add((List<?>) leaf);
        }
      }
    }
    assertThat(described).hasSizeGreaterThan(300);
    for (List<?> entry : described) {
      String name = ((String) entry.get(0)).toLowerCase(Locale.ROOT);
      List<?> flags = (List<?>) entry.get(2);
      // These two block only with BLOCK.
      boolean stream = name.equals("xread") || name.equals("xreadgroup");
      CommandTrait trait = Commands.classify(command(name));
      if (flags.contains("blocking") && !stream) {
        assertThat(trait)
            .as(name)
            .isIn(CommandTrait.BLOCKING, CommandTrait.WAIT, CommandTrait.UNKNOWN);
      }
      if (flags.contains("write")) {
        assertThat(trait.mayWrite()).as(name).isTrue();
      }
      if (trait.isShareable() && !SHARED_WITHOUT_A_FLAG.contains(name)) {
        assertThat(flags.contains("admin")).as(name).isFalse();
        assertThat(flags.contains("readonly") || flags.contains("write")).as(name).isTrue();
      }
      if (trait == CommandTrait.WRITE && !SHARED_WITHOUT_A_FLAG.contains(name)) {
        assertThat(flags.contains("write")).as(name).isTrue();
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "GET k, READ",
    "gEt k, READ",
    "set k v, WRITE",
    "EVAL s 0, MAYBE_WRITE",
    "json.get k, READ",
    "json.set k $ 1, MAYBE_WRITE",
    "FT.SEARCH i q, EXCLUSIVE",
    "TS.READ k 0 BLOCK 500 1, BLOCKING",
    "TS.READ k 0, EXCLUSIVE",
    "MY.COMMAND k, UNKNOWN",
    "GETX k, UNKNOWN",
    "XREAD COUNT 1 STREAMS s 0, READ",
    "XREAD STREAMS BLOCK 0, READ",
    "xread count 1 block 5 streams s 0, BLOCKING",
    "XREADGROUP GROUP BLOCK BLOCK STREAMS s >, WRITE",
    "XREADGROUP GROUP STREAMS c BLOCK 5 STREAMS s >, BLOCKING",
    "SCRIPT load s, MAYBE_WRITE",
    "SCRIPT KILL, EXCLUSIVE",
    "SCRIPT DEBUG YES, STREAM",
    "FUNCTION KILL, EXCLUSIVE",
    "CLIENT setname x, STICKY",
    "CLIENT, STICKY",
    "CLIENT ID, IDENTITY",
    "CLIENT REPLY OFF, STREAM",
    "WAITAOF 1 0 0, WAIT",
    "HIMPORT SET k f v, STICKY"
  })
  void classifiesByTheBytes(String line, CommandTrait expected) {
    assertThat(Commands.classify(command(line))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "BLPOP a b 1.5, 1500",
    "blpop a 0, " + Commands.FOREVER,
    "BLPOP a 0.0001, 1",
    "BLPOP a soon, 0",
    "BLPOP a -1, 0",
    "BLMPOP 2 1 k LEFT, 2000",
    "BLMOVE a b LEFT RIGHT 3, 3000",
    "BLMOVE a, 0",
    "XREAD BLOCK 1 BLOCK 250 STREAMS s 0, 250",
    "XREAD STREAMS s 0, 0",
    "WAIT 1 70, 70",
    "TS.READ k 0 MAX_COUNT 5 block 500 1, 500",
    "TS.READ BLOCK 7, 0",
    "GET 5, 0"
  })
  void readsHowLongACommandBlocks(String line, long millis) {
    assertThat(Commands.blockMillis(command(line))).isEqualTo(millis);
  }

  @ParameterizedTest
  @CsvSource({
    "GET k, k",
    "SET k v, k",
    "mget a b c d, a b c",
    "MSET a 1 b 2, a b",
    "EVALSHA s 1 k v, k",
    "EVAL s 0 v, ''",
    "BLMPOP 1 2 a b LEFT, a",
    "ZUNION 2 a b, a",
    "BITOP AND d s, d",
    "XREADGROUP GROUP STREAMS c BLOCK 5 STREAMS s >, s",
    "JSON.GET k, k",
    "PUBLISH channel secret, ''",
    "ECHO secret, ''",
    "AUTH secret, ''",
    "MY.COMMAND secret, ''",
    "GET, ''"
  })
  void findsTheKeysAndNothingElse(String line, String keys) {
    assertThat(Commands.routingKeys(command(line), 3).stream().map(key -> new String(key, UTF_8)))
        .containsExactly(keys.isEmpty() ? new String[0] : keys.split(" ", -1));
  }

  @Test
  void neverNamesWhatMayBeData() {
    assertThat(Commands.name(command("auth secret"))).isEqualTo("AUTH");
    assertThat(Commands.name(command("secret"))).isEqualTo("The command");
  }
}
