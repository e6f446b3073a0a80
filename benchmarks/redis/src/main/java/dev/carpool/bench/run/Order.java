package dev.carpool.bench.run;

import dev.carpool.bench.driver.Endpoint;
import dev.carpool.bench.plan.Cell;
import dev.carpool.bench.plan.Contender;
import java.util.List;

/** What a {@link Jvm} asks of its {@link Worker}, as one line of JSON. */
record Order(Step step, Task task, long millis, double perSecond) {

  enum Step {
    WARM_UP,
    TURN,
    WEIGH,
    LEAVE
  }

  record Task(Contender contender, Cell cell, Endpoint endpoint, List<Long> serverPids) {}
}
