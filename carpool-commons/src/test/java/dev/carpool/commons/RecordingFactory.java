package dev.carpool.commons;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.KeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.impl.DefaultPooledObject;

/** Logs each call with what a factory can see of the object, and fails on request. */
final class RecordingFactory implements PooledObjectFactory<RecordingFactory.Thing> {
  /** All things are equal, so a pool has to tell them apart by identity. */
  static final class Thing {
    final int id;
    final String key;

    Thing(int id, String key) {
      this.id = id;
      this.key = key;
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

  /** Validations that throw. */
  final Set<String> throwing = ConcurrentHashMap.newKeySet();

  final Set<Thread> threads = ConcurrentHashMap.newKeySet();

  private final List<String> calls = new ArrayList<>();
  private final List<Thing> things = new ArrayList<>();

  synchronized List<String> drain() {
    List<String> drained = List.copyOf(calls);
    calls.clear();
    return drained;
  }

  /** Returns how often each thing has been validated. */
  synchronized List<Long> validations() {
    return things.stream()
        .map(thing ->
            calls.stream().filter(call -> call.startsWith("validate " + thing.id + " ")).count())
        .toList();
  }

  synchronized int made() {
    return things.size();
  }

  /** Returns a thing that this factory made, or a stranger. */
  synchronized Thing thing(int id) {
    return id < things.size() ? things.get(id) : new Thing(id, "a");
  }

  @Override
  public PooledObject<Thing> makeObject() throws IOException {
    return make("");
  }

  private synchronized PooledObject<Thing> make(String key) throws IOException {
    threads.add(Thread.currentThread());
    calls.add("make" + key);
    failIfAsked("make");
    things.add(new Thing(things.size(), key));
    return new DefaultPooledObject<>(things.getLast());
  }

  @Override
  public void activateObject(PooledObject<Thing> pooled) throws IOException {
    failIfAsked(log("activate", pooled, ""));
  }

  @Override
  public boolean validateObject(PooledObject<Thing> pooled) {
    String call = log("validate", pooled, "");
    if (throwing.contains(call)) {
      throw new UnsupportedOperationException(call);
    }
    return !failing.contains(call);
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

  /** Returns this factory for a keyed pool, whose every call must name the thing's own key. */
  KeyedPooledObjectFactory<String, Thing> keyed() {
    return new KeyedPooledObjectFactory<>() {
      @Override
      public PooledObject<Thing> makeObject(String key) throws IOException {
        return make(key);
      }

      @Override
      public void activateObject(String key, PooledObject<Thing> pooled) throws IOException {
        of(key, pooled).activateObject(pooled);
      }

      @Override
      public boolean validateObject(String key, PooledObject<Thing> pooled) {
        return of(key, pooled).validateObject(pooled);
      }

      @Override
      public void passivateObject(String key, PooledObject<Thing> pooled) throws IOException {
        of(key, pooled).passivateObject(pooled);
      }

      @Override
      public void destroyObject(String key, PooledObject<Thing> pooled) {
        of(key, pooled).destroyObject(pooled);
      }

      @Override
      public void destroyObject(String key, PooledObject<Thing> pooled, DestroyMode mode)
          throws IOException {
        of(key, pooled).destroyObject(pooled, mode);
      }
    };
  }

  private synchronized RecordingFactory of(String key, PooledObject<Thing> pooled) {
    if (!key.equals(pooled.getObject().key)) {
      calls.add("wrong key " + key);
    }
    return this;
  }

  private synchronized String log(String method, PooledObject<Thing> pooled, String detail) {
    threads.add(Thread.currentThread());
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
