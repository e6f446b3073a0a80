package dev.carpool.bench.run;

import dev.carpool.bench.driver.Endpoint;
import dev.carpool.bench.load.Metric;
import dev.carpool.bench.plan.Cell;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** One contender's process, as the race sees it. A method throws if the contender failed. */
interface Runner extends AutoCloseable {

  /** Prepares for a cell; the client is built at the first turn. */
  void enter(Cell cell, Endpoint endpoint, List<Long> serverPids) throws IOException;

  /** Takes a turn at {@code perSecond} operations, or as fast as it can if that is 0. */
  Map<Metric, Double> turn(Duration window, double perSecond) throws IOException;

  /** Takes untimed turns until its code is compiled, or until the limit. */
  void warmUp(Duration limit, double perSecond) throws IOException;

  /** Takes an untimed turn to measure its heap, given an operation's length; then leaves. */
  Map<Metric, Double> weighAndLeave(Duration operation, double perSecond) throws IOException;

  /** Closes the cell's client. */
  void leave() throws IOException;

  @Override
  void close();
}
