package dev.carpool.cli.internal.demo;

import dev.carpool.cli.internal.output.Report;
import dev.carpool.cli.internal.output.Text;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Both acts side by side. A wrong reply fails the demo, and so does a Carpool that stays down. */
record DemoReport(LoadAct.Result load, FreezeAct.@Nullable Result freeze, @Nullable String error)
    implements Report {

  static DemoReport of(LoadAct.Result load, FreezeAct.@Nullable Result freeze) {
    long stockWrong = load.jedisPool().wrongReplies();
    long carpoolWrong = load.carpool().wrongReplies();
    String error = null;
    if (freeze != null) {
      stockWrong += freeze.jedisPool().wrongReplies();
      carpoolWrong += freeze.carpool().wrongReplies();
      if (freeze.carpool().recoveryMillis() == null) {
        error = "Carpool did not recover after the thaw";
      }
    }
    if (stockWrong + carpoolWrong > 0) {
      error =
          "Wrong replies: %s through JedisPool, %s through Carpool"
              .formatted(stockWrong, carpoolWrong);
    }
    return new DemoReport(load, freeze, error);
  }

  @Override
  public String text() {
    return loadText() + (freeze == null ? "" : "\n" + freezeText(freeze));
  }

  private String loadText() {
    var table = new Table<>(load.jedisPool(), load.carpool());
    double ratio =
        (double) load.carpool().commandsPerSecond() / load.jedisPool().commandsPerSecond();
    return "Under load: %s threads, 80%% GET and 20%% SET, default settings, %s rounds on %s\n"
            .formatted(load.threads(), load.rounds(), load.server())
        + Table.HEAD
        + table.row("Commands a second", side -> Text.count(side.commandsPerSecond()))
        + table.row("Latency, p50", side -> Text.millis(side.p50Millis()))
        + table.row("Latency, p99", side -> Text.millis(side.p99Millis()))
        + table.row("Latency, longest", side -> Text.millis(side.maxMillis()))
        + table.row("Sockets", side -> Text.count(side.sockets()))
        + table.row("Server CPU per command", side -> cpu(side.serverCpuMicrosPerCommand()))
        + table.row("Replies checked", side -> Text.count(side.repliesChecked()))
        + table.row("Wrong replies", side -> Text.count(side.wrongReplies()))
        + ("  Carpool ran " + Text.decimal(ratio) + " times as many commands.\n");
  }

  private static String freezeText(FreezeAct.Result freeze) {
    var table = new Table<>(freeze.jedisPool(), freeze.carpool());
    return "Server frozen for %s, as by docker pause: %s callers on each pool\n"
            .formatted(Text.millis(freeze.frozenMillis()), freeze.callers())
        + Table.HEAD
        + table.row("Callers that hung until the thaw", side -> Text.count(side.hungCallers()))
        + table.row("Longest call", side -> Text.millis(side.longestCallMillis()))
        + table.row("Calls that ended in an error", side -> Text.count(side.failedCalls()))
        + table.row("First success after the thaw", side -> recovery(side.recoveryMillis()))
        + table.row("Wrong replies", side -> Text.count(side.wrongReplies()));
  }

  private static String cpu(@Nullable Double micros) {
    return micros == null ? "not told" : Text.millis(micros / 1000);
  }

  private static String recovery(@Nullable Double millis) {
    return millis == null ? "none" : Text.millis(millis);
  }

  private record Table<T>(T stock, T carpool) {
    static final String HEAD = Text.row("", "JedisPool", "Carpool");

    String row(String label, Function<T, String> cell) {
      return Text.row(label, cell.apply(stock), cell.apply(carpool));
    }
  }
}
