package dev.carpool.commons;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.impl.DefaultPooledObject;

/** Logs each call with what a factory can see of the object, and fails on request. */
final class RecordingFactory implements PooledObjectFactory<RecordingFactory.Thing> {
  /** All things are equal, so a pool has to tell them apart by identity. */
  static final class Thing {
    final int id;

    Thing(int id) {
      this.id = id;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Thing;
    }

    @Override
    public int hashCode() {
      return 0;
    }
  }

  /** Calls that fail, such as {@code "make"} or {@code "activate 3"}. */
  final Set<String> failing = ConcurrentHashMap.newKeySet();

  private final List<String> calls = new ArrayList<>();
  private final List<Thing> things = new ArrayList<>();

  synchronized List<String> drain() {
    List<String> drained = List.copyOf(calls);
    calls.clear();
    return drained;
  }

  synchronized int made() {
    return things.size();
  }

  /** Returns a thing that this factory made, or a stranger. */
  synchronized Thing thing(int id) {
    return id < things.size() ? things.get(id) : new Thing(id);
  }

  @Override
  public synchronized PooledObject<Thing> makeObject() throws IOException {
    calls.add("make");
    failIfAsked("make");
    things.add(new Thing(things.size()));
    return new DefaultPooledObject<>(things.get(things.size() - 1));
  }

  @Override
  public void activateObject(PooledObject<Thing> pooled) throws IOException {
    failIfAsked(log("activate", pooled, ""));
  }

  @Override
  public boolean validateObject(PooledObject<Thing> pooled) {
    return !failing.contains(log("validate", pooled, ""));
  }

  @Override
  public void passivateObject(PooledObject<Thing> pooled) throws IOException {
    failIfAsked(log("passivate", pooled, ""));
  }

  @Override
  public void destroyObject(PooledObject<Thing> pooled) {
    throw new AssertionError("A pool gives the mode");
  }

  @Override
  public void destroyObject(PooledObject<Thing> pooled, DestroyMode mode) throws IOException {
    failIfAsked(log("destroy", pooled, " " + mode));
  }

  private synchronized String log(String method, PooledObject<Thing> pooled, String detail) {
    String call = method + " " + pooled.getObject().id;
    calls.add(call + " " + pooled.getState() + " loans=" + pooled.getBorrowedCount() + detail);
    return call;
  }

  private void failIfAsked(String call) throws IOException {
    if (failing.contains(call)) {
      throw new IOException(call);
    }
  }
}
