package dev.carpool.commons;

import dev.carpool.commons.RecordingFactory.Thing;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.KeyedObjectPool;
import org.apache.commons.pool2.SwallowedExceptionListener;

/**
 * One side of a differential test: drives a pool, Commons Pool's or Carpool's, by the names of its
 * methods, and describes each step with all that a user can see of it.
 */
final class Twin implements AutoCloseable {
  private static final List<String> KEYS = List.of("a", "b", "c");
  private static final List<String> COUNTS =
      List.of(
          "getNumActive",
          "getNumIdle",
          "getBorrowedCount",
          "getReturnedCount",
          "getCreatedCount",
          "getDestroyedCount",
          "getDestroyedByEvictorCount",
          "isClosed");

  final RecordingFactory factory = new RecordingFactory();
  private final List<String> swallowed = new CopyOnWriteArrayList<>();
  private final List<Thing> held = new ArrayList<>();
  private final Random random;
  private final Object pool;
  private final Method[] methods;
  private final boolean keyed;

  Twin(int seed, Function<RecordingFactory, ?> open) {
    random = new Random(seed);
    pool = open.apply(factory);
    methods = pool.getClass().getMethods();
    keyed = pool instanceof KeyedObjectPool;
    SwallowedExceptionListener listener = e -> swallowed.add(e.toString());
    call("setSwallowedExceptionListener", listener);
  }

  @Override
  public void close() {
    call("close");
  }

  String closingStep() {
    return describe("close " + call("close"), /* ordered= */ false);
  }

  String step() {
    int choice = random.nextInt(100);
    String key = KEYS.get(random.nextInt(KEYS.size()));
    if (choice < 36) {
      return describe("borrow " + borrow(key), true);
    } else if (choice < 64) {
      Thing thing = pick();
      // Only here do both report the same exceptions: elsewhere the adapter reports more.
      return describe("return " + withKey("returnObject", keyOf(thing), thing) + swallowed, true);
    } else if (choice < 71) {
      Thing thing = pick();
      DestroyMode mode = random.nextBoolean() ? DestroyMode.NORMAL : DestroyMode.ABANDONED;
      return describe("invalidate " + withKey("invalidateObject", keyOf(thing), thing, mode), true);
    } else if (choice < 77) {
      // Only in a keyed pool does Commons Pool add above maxIdle.
      boolean surplus = keyed && call("getMaxIdlePerKey").equals(0);
      return describe("add " + (surplus ? "skipped" : withKey("addObject", key)), true);
    } else if (choice < 79) {
      return describe("clear " + clear(key), false);
    } else if (choice < 84) {
      return evict();
    } else if (choice < 88) {
      return describe("set " + set(), true);
    }
    return describe("break " + breakSomething(), true);
  }

  private String describe(String result, boolean ordered) {
    List<String> calls = factory.drain();
    swallowed.clear();
    List<Object> counts = new ArrayList<>(COUNTS.stream().map(this::call).toList());
    if (keyed) {
      KEYS.forEach(key -> counts.add(call("getNumActive", key) + "/" + call("getNumIdle", key)));
      counts.add(((List<?>) call("getKeys")).stream().map(String::valueOf).sorted().toList());
    }
    return result + " " + (ordered ? calls : calls.stream().sorted().distinct().toList()) + counts;
  }

  private Object borrow(String key) {
    // At both limits, Commons Pool destroys another key's object and then fails all the same.
    if (keyed
        && call("getNumActive", key).equals(call("getMaxTotalPerKey"))
        && call("getMaxTotal").equals((int) call("getNumActive") + (int) call("getNumIdle"))) {
      return "skipped";
    }
    Object result = withKey("borrowObject", key);
    if (result instanceof Thing thing) {
      held.add(thing);
      return thing.id;
    }
    return result;
  }

  private Object clear(String key) {
    return switch (keyed ? random.nextInt(3) : 0) {
      case 0 -> call("clear");
      case 1 -> call("clear", key);
      default -> call("clearOldest");
    };
  }

  private String evict() {
    // Commons Pool's run would stop at a destroyObject that throws.
    factory.failing.removeIf(call -> call.startsWith("destroy"));
    if (keyed) {
      call("evict"); // Commons Pool's keyed run can end early, at the last key.
    }
    return describe("evict " + call("evict"), !keyed);
  }

  private String set() {
    List<String> setters =
        List.of(
            "TestOnCreate", "TestOnBorrow", "TestOnReturn", "TestWhileIdle", "BlockWhenExhausted");
    String setter = "set" + setters.get(random.nextInt(setters.size()));
    return setter + call(setter, random.nextBoolean());
  }

  /** Mostly a held thing; otherwise one that is idle, destroyed or a stranger. */
  private Thing pick() {
    if (!held.isEmpty() && random.nextInt(8) > 0) {
      return held.remove(random.nextInt(held.size()));
    }
    return factory.thing(Math.max(0, factory.made() - random.nextInt(6)));
  }

  private String keyOf(Thing thing) {
    return random.nextInt(20) == 0 ? "wrong" : thing.key;
  }

  private String breakSomething() {
    if (factory.failing.remove("make")) {
      return "nothing";
    }
    String method =
        List.of("make", "activate", "validate", "passivate", "destroy").get(random.nextInt(5));
    // Commons Pool never destroys an object that fails its first validation or passivation.
    int newest = factory.made() - (method.equals("activate") ? 0 : 1);
    String call = method.equals("make") ? method : method + " " + (newest - random.nextInt(3));
    factory.failing.add(call);
    return call;
  }

  private Object withKey(String name, String key, Object... others) {
    List<Object> arguments = new ArrayList<>(Arrays.asList(others));
    if (keyed) {
      arguments.addFirst(key);
    }
    return call(name, arguments.toArray());
  }

  /** Returns the result, or a description of the exception. */
  private Object call(String name, Object... arguments) {
    Method method =
        Arrays.stream(methods)
            .filter(m -> m.getName().equals(name) && m.getParameterCount() == arguments.length)
            .findFirst()
            .orElseThrow();
    try {
      Object result = method.invoke(pool, arguments);
      return result == null ? "done" : result;
    } catch (InvocationTargetException e) {
      Throwable thrown = e.getCause();
      return thrown instanceof IOException
          ? thrown.toString()
          : thrown.getClass().getName() + " caused by " + thrown.getCause();
    } catch (IllegalAccessException e) {
      throw new LinkageError(name, e);
    }
  }
}
