package dev.carpool.bench.load;

import static dev.carpool.bench.load.Data.expect;

import dev.carpool.bench.driver.FullDriver;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Each caller publishes its own message and waits for it, so that delivery is what is timed. */
final class Publishing implements Operation {

  /** The other contenders stay subscribed between their turns. */
  private static final String CHANNEL = "channel:" + ProcessHandle.current().pid();

  private final FullDriver driver;
  private final Data messages;
  private final Map<String, Semaphore> delivered = new HashMap<>();
  private final Runnable unsubscribe;

  Publishing(FullDriver driver, Data messages) {
    this.driver = driver;
    this.messages = messages;
    messages.values().forEach(message -> delivered.put(message, new Semaphore(0)));
    unsubscribe = driver.subscribe(CHANNEL, message -> deliveries(message).release());
  }

  @Override
  public void run(int caller, SplittableRandom random) throws InterruptedException {
    String message = messages.values().get(caller);
    driver.publish(CHANNEL, message);
    expect(true, deliveries(message).tryAcquire(10, TimeUnit.SECONDS));
  }

  @Override
  public void close() {
    unsubscribe.run();
    delivered.values().forEach(surplus -> expect(0, surplus.availablePermits()));
  }

  private Semaphore deliveries(String message) {
    return Objects.requireNonNull(delivered.get(message), "A message that nobody published");
  }
}
