package dev.carpool.jedis.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Keeps what is logged while a test class runs. */
final class CapturedLog implements BeforeAllCallback, AfterAllCallback {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private PrintStream original;

  @Override
  public void beforeAll(ExtensionContext context) {
    original = System.err;
    System.setErr(new PrintStream(bytes, true, UTF_8));
  }

  @Override
  public void afterAll(ExtensionContext context) {
    System.setErr(original);
    original.print(text());
  }

  String text() {
    return bytes.toString(UTF_8);
  }

  List<String> linesAbout(Subject subject) {
    return text().lines().filter(line -> line.contains(subject.engine().name())).toList();
  }
}
