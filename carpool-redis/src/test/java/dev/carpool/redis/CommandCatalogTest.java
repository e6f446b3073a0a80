package dev.carpool.redis;

import static dev.carpool.redis.Words.command;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import dev.carpool.testing.RedisServer;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandCatalogTest {
  private final AtomicLong clock = new AtomicLong();
  private final CommandCatalog catalog = new CommandCatalog(List.of(), List.of(), clock::get);

  @Test
  void learnsWhatARenamedCommandIs() {
    String renames =
        "rename-command GET FETCH\nrename-command BLPOP TAKE\nrename-command SELECT USE";
    try (var server = RedisServer.startWithConfig(renames)) {
      assertThat(learn("fetch k", server)).isEqualTo(CommandTrait.READ);
      assertThat(learn("USE 1", server)).isEqualTo(CommandTrait.SELECT);
      assertThat(learn("TAKE q 2", server)).isEqualTo(CommandTrait.BLOCKING);
      assertThat(Commands.blockMillis(catalog.resolve(command("take q 2")))).isEqualTo(2000);
    }
  }

  @Test
  void asksOnceAMinuteAboutWhatStaysUnknown() {
    try (var server = RedisServer.start()) {
      long before = server.calls("command|info");
      for (int i = 0; i < 5; i++) {
        assertThat(learn("NO.SUCH k", server)).isEqualTo(CommandTrait.UNKNOWN);
      }
      assertThat(server.calls("command|info")).isEqualTo(before + 1);
      clock.addAndGet(Nanos.ofMillis(60_000));
      assertThat(learn("NO.SUCH k", server)).isEqualTo(CommandTrait.UNKNOWN);
      assertThat(server.calls("command|info")).isEqualTo(before + 2);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "write module, EXCLUSIVE",
    "readonly fast, EXCLUSIVE",
    "module admin, UNKNOWN",
    "noscript, UNKNOWN"
  })
  void goesByAModuleCommandsFlags(String flags, CommandTrait expected) {
    Reply description =
        Reply.ofItems(
            List.of(
                Reply.ofText("cl.throttle"),
                Reply.ofText("-1"),
                Reply.ofItems(Stream.of(flags.split(" ", -1)).map(Reply::ofText).toList())));
    ControlConnection server =
        new ControlConnection() {
          @Override
          public CompletionStage<Reply> ask(List<byte[]> command) {
            return completedFuture(Reply.ofItems(List.of(description)));
          }

          @Override
          public void close() {}
        };
    catalog.learn(command("CL.THROTTLE k"), () -> completedFuture(server));
    assertThat(catalog.classify(command("cl.throttle k"))).isEqualTo(expected);
  }

  @Test
  void sharesWhatItsUserDeclares() {
    var declared =
        new CommandCatalog(List.of(" ft.search ", "TS.READ"), List.of("cl.Throttle"), clock::get);
    assertThat(declared.classify(command("FT.SEARCH i q"))).isEqualTo(CommandTrait.READ);
    assertThat(declared.classify(command("CL.THROTTLE k"))).isEqualTo(CommandTrait.MAYBE_WRITE);
    assertThat(declared.classify(command("TS.READ k 0 BLOCK 5 1")))
        .isEqualTo(CommandTrait.BLOCKING);
  }

  @ParameterizedTest
  @CsvSource({"blpop, x, BLPOP is a command of Redis", "a b, x, one word", "x, X, both"})
  void refusesADeclarationThatCannotBeRight(String read, String write, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new CommandCatalog(List.of(read), List.of(write), clock::get))
        .withMessageContaining(cause);
  }

  private CommandTrait learn(String line, RedisServer server) {
    catalog
        .learn(command(line), PlainConnection.connector(server.port()))
        .toCompletableFuture()
        .join();
    return catalog.classify(command(line));
  }
}
