package dev.carpool.commons;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.carpool.commons.RecordingFactory.Thing;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import org.apache.commons.pool2.PoolUtils;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.SwallowedExceptionListener;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.DefaultEvictionPolicy;
import org.apache.commons.pool2.impl.EvictionPolicy;
import org.apache.commons.pool2.impl.GenericKeyedObjectPool;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** The adapters beside Commons Pool's classes: their methods, settings and MBeans. */
class SameApiTest {
  private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
  private static final Set<String> NO_SETTINGS =
      Set.of("getClass", "getCreationStackTrace", "getJmxName", "getEvictionPolicy");

  private final RecordingFactory factory = new RecordingFactory();

  @Test
  void everyPublicMethodIsThere() throws NoSuchMethodException {
    for (Map.Entry<Class<?>, Class<?>> types :
        Map.<Class<?>, Class<?>>of(
                GenericObjectPool.class, CarpoolObjectPool.class,
                GenericKeyedObjectPool.class, CarpoolKeyedObjectPool.class)
            .entrySet()) {
      for (Method stock : types.getKey().getMethods()) {
        if (stock.getDeclaringClass() != Object.class && !stock.getName().equals("toString")) {
          Method ours = types.getValue().getMethod(stock.getName(), stock.getParameterTypes());
          assertThat(ours.getGenericReturnType().getTypeName().replaceAll("\\bV\\b", "T"))
              .as("the result of %s", stock)
              .isEqualTo(stock.getGenericReturnType().getTypeName().replaceAll("\\bV\\b", "T"));
          assertThat(ours.getExceptionTypes())
              .as("%s", stock)
              .isSubsetOf(stock.getExceptionTypes());
        }
      }
    }
  }

  @Test
  void everySetterLeavesEveryGetterAsInCommonsPool() throws Exception {
    // An eviction run, or minIdle with runs on, would change the counts of one side first.
    factory.failing.add("make");
    try (GenericObjectPool<Thing> stock = new GenericObjectPool<>(factory);
        CarpoolObjectPool<Thing> ours = CommonsCarpool.objectPool(factory)) {
      compareSettings(stock, ours);
    }
    var keyed = factory.keyed();
    try (GenericKeyedObjectPool<String, Thing> stock = new GenericKeyedObjectPool<>(keyed);
        CarpoolKeyedObjectPool<String, Thing> ours = CommonsCarpool.keyedObjectPool(keyed)) {
      compareSettings(stock, ours);
    }
  }

  private static void compareSettings(Object stock, Object ours) throws Exception {
    Random random = new Random(1);
    List<Method> setters = setters(stock);
    for (int step = 0; step < 600; step++) {
      Method setter = setters.get(random.nextInt(setters.size()));
      Object[] arguments = {argument(setter.getParameterTypes()[0], random)};
      setter.invoke(stock, arguments);
      ours.getClass()
          .getMethod(setter.getName(), setter.getParameterTypes())
          .invoke(ours, arguments);
      assertThat(settings(ours, stock))
          .as("after %s(%s)", setter.getName(), arguments[0])
          .isEqualTo(settings(stock, stock));
    }
  }

  private static List<Method> setters(Object bean) {
    return Arrays.stream(bean.getClass().getMethods())
        .filter(method -> method.getName().startsWith("set") && method.getParameterCount() == 1)
        .sorted(Comparator.comparing(Method::toString))
        .toList();
  }

  private static Map<String, Object> settings(Object pool, Object stock) throws Exception {
    Map<String, Object> values = new TreeMap<>();
    for (Method getter : stock.getClass().getMethods()) {
      String name = getter.getName();
      if (name.matches("(get|is).*")
          && getter.getParameterCount() == 0
          && !NO_SETTINGS.contains(name)) {
        values.put(name, pool.getClass().getMethod(name).invoke(pool));
      }
    }
    return values;
  }

  private static @Nullable Object argument(Class<?> type, Random random) throws Exception {
    int number = random.nextInt(-2, 6);
    if (type == boolean.class) {
      return random.nextBoolean();
    } else if (type == int.class) {
      return number;
    } else if (type == long.class) {
      return Duration.ofHours(number).toMillis();
    } else if (type == Duration.class) {
      return number == 5 ? null : Duration.ofHours(number);
    } else if (type == String.class) {
      return ConfigTranslationTest.AfterAMinute.class.getName();
    } else if (type == EvictionPolicy.class) {
      return new DefaultEvictionPolicy<>();
    } else if (type == SwallowedExceptionListener.class) {
      return number < 0 ? null : (SwallowedExceptionListener) _ -> {};
    } else if (type == AbandonedConfig.class && number < 0) {
      return null;
    }
    Object config = type.getConstructor().newInstance();
    for (Method setter : setters(config)) {
      Class<?> parameter = setter.getParameterTypes()[0];
      if (parameter.isPrimitive()) {
        setter.invoke(config, argument(parameter, random));
      }
    }
    return config;
  }

  @Test
  void aNullFactoryIsAnIllegalArgument() {
    assertThatIllegalArgumentException().isThrownBy(() -> CommonsCarpool.objectPool(null));
    assertThatIllegalArgumentException().isThrownBy(() -> CommonsCarpool.keyedObjectPool(null));
  }

  @Test
  void theFactoryTypeIsCommonsPools() {
    for (PooledObjectFactory<Thing> each :
        List.of(factory, PoolUtils.synchronizedPooledFactory(factory))) {
      try (GenericObjectPool<Thing> stock = new GenericObjectPool<>(each);
          CarpoolObjectPool<Thing> ours = CommonsCarpool.objectPool(each)) {
        assertThat(ours.getFactoryType()).isEqualTo(stock.getFactoryType());
      }
    }
  }

  @Test
  void theMBeanHasCommonsPoolsNameAndAttributes() throws Exception {
    GenericObjectPoolConfig<Thing> config = new GenericObjectPoolConfig<>();
    config.setJmxNamePrefix("files");
    ObjectName name = new ObjectName("org.apache.commons.pool2:type=GenericObjectPool,name=files2");
    try (GenericObjectPool<Thing> stock = new GenericObjectPool<>(factory, config);
        CarpoolObjectPool<Thing> ours = CommonsCarpool.objectPool(factory, config)) {
      assertThat(ours.getJmxName()).isEqualTo(name);
      assertThat(attributes(name)).isEqualTo(attributes(stock.getJmxName()));
      ours.borrowObject();
      assertThat(SERVER.getAttribute(name, "NumActive")).isEqualTo(1);
      assertThat((CompositeData[]) SERVER.invoke(name, "listAllObjects", null, null)).hasSize(1);
    }
    assertThat(SERVER.isRegistered(name)).isFalse();
  }

  @Test
  void theKeyedMBeanToo() throws Exception {
    GenericKeyedObjectPoolConfig<Thing> config = new GenericKeyedObjectPoolConfig<>();
    config.setJmxNameBase("shop:name=");
    try (var stock = new GenericKeyedObjectPool<>(factory.keyed(), config);
        var ours = CommonsCarpool.keyedObjectPool(factory.keyed(), config)) {
      assertThat(ours.getJmxName()).isEqualTo(new ObjectName("shop:name=pool2"));
      assertThat(attributes(ours.getJmxName())).isEqualTo(attributes(stock.getJmxName()));
    }
  }

  @Test
  void aPrefixThatMakesNoNameIsReplaced() {
    GenericObjectPoolConfig<Thing> config = new GenericObjectPoolConfig<>();
    for (String prefix : List.of("a:b", "*")) {
      config.setJmxNamePrefix(prefix);
      try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
        assertThat(pool.getJmxName().getKeyProperty("name")).matches("pool\\d*");
      }
    }
  }

  private static Map<String, Object> attributes(ObjectName name) throws Exception {
    Map<String, Object> values = new TreeMap<>();
    for (MBeanAttributeInfo attribute : SERVER.getMBeanInfo(name).getAttributes()) {
      values.put(attribute.getName(), SERVER.getAttribute(name, attribute.getName()));
    }
    assertThat(values.remove("CreationStackTrace")).asString().contains("SameApiTest");
    return values;
  }
}
