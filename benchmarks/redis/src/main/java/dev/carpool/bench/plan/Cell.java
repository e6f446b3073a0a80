package dev.carpool.bench.plan;

import dev.carpool.bench.load.Callers;
import dev.carpool.bench.load.Workload;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One situation in which contenders are compared.
 *
 * @param name the text that it was parsed from
 * @param size the workload's own parameter: bytes, keys, fields or commands
 * @param loadPercent the arrival rate as a share of stock's capacity; 0 for a closed loop
 */
public record Cell(
    String name, Workload workload, int size, Callers callers, Site site, int loadPercent) {

  private static final String SYNTAX = "[WORKLOAD[:SIZE]/]CALLERS[@SITE][,LOAD%]";

  private static final Pattern PARTS =
      Pattern.compile(
          "(?:(?<workload>[a-z]+)(?::(?<size>[1-9]\\d{0,6})(?<unit>[km]?))?/)?"
              + "(?:(?<virtualOnly>[1-9]\\d{0,5})v"
              + "|(?<platform>[1-9]\\d{0,3})(?:\\+(?<virtual>[1-9]\\d{0,5})v)?)"
              + "(?:@(?<site>[a-z]+))?(?:,(?<load>[1-9]\\d?)%)?");
  private static final int LARGEST_SIZE = 64 << 20;

  /** Reads a cell such as {@code 64}, {@code mget:100/8+500v@tls} or {@code 64,50%}. */
  public static Cell parse(String text) {
    String name = text.strip().toLowerCase(Locale.ROOT);
    Matcher parts = PARTS.matcher(name);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "'%s' is neither a suite nor a cell (%s)".formatted(text, SYNTAX));
    }
    Workload workload = constant(parts.group("workload"), Workload.MIXED);
    long size =
        parts.group("size") == null
            ? workload.defaultSize()
            : (long) number(parts, "size") * unit(parts.group("unit"));
    if (size > LARGEST_SIZE) {
      throw new IllegalArgumentException("The size in '%s' is over 64m".formatted(text));
    }
    return new Cell(
        name,
        workload,
        (int) size,
        new Callers(
            number(parts, "platform"), number(parts, "virtual") + number(parts, "virtualOnly")),
        constant(parts.group("site"), Site.LOCAL),
        number(parts, "load"));
  }

  public boolean openLoop() {
    return loadPercent > 0;
  }

  /** Whether this is a closed loop of small GETs and SETs, for which the speed-ups are promised. */
  boolean smallCommands() {
    return workload == Workload.MIXED && size <= workload.defaultSize() && !openLoop();
  }

  /** Whether this is the other cell with ten times the callers, or ten times the pipeline. */
  public boolean isTenTimes(Cell other) {
    Callers tenfold = new Callers(10 * other.callers.platform(), 10 * other.callers.virtual());
    boolean moreCallers = callers.equals(tenfold) && size == other.size;
    boolean longer =
        workload == Workload.PIPELINE && callers.equals(other.callers) && size == 10 * other.size;
    return (moreCallers || longer)
        && workload == other.workload
        && site == other.site
        && loadPercent == other.loadPercent;
  }

  /** The Redis commands in one operation. */
  public int commandsEach() {
    return workload.commands(size);
  }

  private static int number(Matcher parts, String group) {
    return parts.group(group) == null ? 0 : Integer.parseInt(parts.group(group));
  }

  private static int unit(String suffix) {
    return switch (suffix) {
      case "k" -> 1 << 10;
      case "m" -> 1 << 20;
      default -> 1;
    };
  }

  private static <E extends Enum<E>> E constant(@Nullable String name, E otherwise) {
    if (name == null) {
      return otherwise;
    }
    E[] all = otherwise.getDeclaringClass().getEnumConstants();
    String choices = Arrays.toString(all).toLowerCase(Locale.ROOT);
    return Arrays.stream(all)
        .filter(constant -> constant.name().equalsIgnoreCase(name))
        .findAny()
        .orElseThrow(() -> new IllegalArgumentException("'" + name + "' is not in " + choices));
  }
}
