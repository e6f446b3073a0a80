package dev.carpool.cli.internal.server;

import com.google.gson.annotations.SerializedName;
import dev.carpool.cli.internal.output.Text;
import org.jspecify.annotations.Nullable;

/** The result of one check. Anything but {@code OK} comes with its fix. */
public record Finding(String check, Status status, String detail, @Nullable String fix) {
  /** How a check came out. */
  public enum Status {
    @SerializedName("ok")
    OK,
    /** The server would not say. */
    @SerializedName("unknown")
    UNKNOWN,
    @SerializedName("warn")
    WARN,
    @SerializedName("fail")
    FAIL
  }

  public Finding {
    detail = Text.oneLine(detail);
  }

  public static Finding ok(String check, String detail) {
    return new Finding(check, Status.OK, detail, null);
  }

  public static Finding unknown(String check, String detail, String fix) {
    return new Finding(check, Status.UNKNOWN, detail, fix);
  }

  /** The server denies the command that would show whether the expectation holds. */
  public static Finding withheld(String check, String command, String expectation) {
    return unknown(
        check,
        "the server does not tell through " + command,
        "Check in your provider's console that " + expectation + ".");
  }

  public static Finding warn(String check, String detail, String fix) {
    return new Finding(check, Status.WARN, detail, fix);
  }

  public static Finding fail(String check, String detail, String fix) {
    return new Finding(check, Status.FAIL, detail, fix);
  }

  /** The same finding, where it must not fail the command. */
  public Finding atMostAWarning() {
    return status == Status.FAIL ? new Finding(check, Status.WARN, detail, fix) : this;
  }
}
