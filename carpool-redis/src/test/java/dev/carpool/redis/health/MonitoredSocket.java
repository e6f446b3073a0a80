package dev.carpool.redis.health;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.Commands;
import dev.carpool.redis.Words;
import dev.carpool.redis.health.SilenceMonitor.Verdict;
import dev.carpool.redis.spi.ControlConnection;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A socket under a monitor, on a clock that the test moves. */
final class MonitoredSocket implements SilenceMonitor.Socket {
  final AtomicLong clock;
  final ServerProbe probe;
  final SilenceMonitor monitor;
  long progress;
  Unanswered owed;
  String info;
  Runnable emptyLine = () -> {};
  Runnable afterCheck = () -> {};
  int heartbeats;
  boolean awaited;

  MonitoredSocket(ControlConnection.Connector server, AtomicLong clock) {
    this.clock = clock;
    probe = new ServerProbe(server, clock::get);
    monitor = new SilenceMonitor(probe, this);
  }

  void owe(String line) {
    Arguments command = Words.command(line);
    owe(Unanswered.of(command, Commands.classify(command), Commands.blockMillis(command), 0));
  }

  void owe(Unanswered command) {
    owed = command;
    progress++;
  }

  /**
   * Returns the milliseconds until the socket is found dead, or -1 if it is not within the limit.
   */
  long millisUntilDead(long limit) {
    long period = TimeUnit.NANOSECONDS.toMillis(SilenceMonitor.PERIOD);
    for (long millis = period; millis <= limit; millis += period) {
      clock.addAndGet(SilenceMonitor.PERIOD);
      if (monitor.check() == Verdict.DEAD) {
        return millis;
      }
      afterCheck.run();
    }
    return -1;
  }

  @Override
  public long progress() {
    return progress;
  }

  @Override
  public Unanswered oldestUnanswered() {
    return owed;
  }

  @Override
  public boolean isAwaited() {
    return awaited;
  }

  @Override
  public void sendHeartbeat() {
    heartbeats++;
    owe(Unanswered.HEARTBEAT);
  }

  @Override
  public String clientInfo() {
    return info;
  }

  @Override
  public void sendEmptyLine() {
    emptyLine.run();
  }
}
