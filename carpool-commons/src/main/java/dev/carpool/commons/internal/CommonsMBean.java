package dev.carpool.commons.internal;

import dev.carpool.Carpool;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import javax.management.StandardMBean;
import org.apache.commons.pool2.impl.BaseObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An MBean with Commons Pool's name and attributes, which dashboards and meters look for. */
final class CommonsMBean {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);

  private CommonsMBean() {}

  /** Returns the name, or null if it could not be registered, which is logged. */
  static <M> @Nullable ObjectName register(
      Object pool, Class<M> mxBean, BaseObjectPoolConfig<?> config) {
    String type = mxBean.getSimpleName().replace("MXBean", "");
    String stem = stem("org.apache.commons.pool2:type=" + type + ",name=", config);
    for (int n = 1; ; n++) {
      try {
        ObjectName name = new ObjectName(n == 1 ? stem : stem + n);
        if (!ManagementFactory.getPlatformMBeanServer().isRegistered(name)) {
          StandardMBean bean = new StandardMBean(view(pool, mxBean), mxBean, true);
          ManagementFactory.getPlatformMBeanServer().registerMBean(bean, name);
          return name;
        }
      } catch (InstanceAlreadyExistsException _) {
        // Another pool has just taken the name.
      } catch (JMException | RuntimeException e) {
        LOG.warn("Could not register an MBean of type {}", type, e);
        return null;
      }
    }
  }

  static void unregister(ObjectName name) {
    try {
      ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
    } catch (JMException | RuntimeException e) {
      LOG.debug("Could not unregister {}", name, e);
    }
  }

  /** As in Commons Pool, what makes no valid name is replaced by the defaults. */
  private static String stem(String defaultBase, BaseObjectPoolConfig<?> config) {
    String base = config.getJmxNameBase();
    String stem = (base == null ? defaultBase : base) + config.getJmxNamePrefix();
    return isName(stem) ? stem : defaultBase + BaseObjectPoolConfig.DEFAULT_JMX_NAME_PREFIX;
  }

  private static boolean isName(String text) {
    try {
      return !new ObjectName(text).isPattern();
    } catch (MalformedObjectNameException _) {
      return false;
    }
  }

  /** A pool that was itself an MXBean would be registered a second time by Spring's exporter. */
  private static <M> M view(Object pool, Class<M> mxBean) {
    InvocationHandler sameName =
        (_, method, arguments) -> {
          try {
            return pool.getClass()
                .getMethod(method.getName(), method.getParameterTypes())
                .invoke(pool, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    return mxBean.cast(
        Proxy.newProxyInstance(mxBean.getClassLoader(), new Class<?>[] {mxBean}, sameName));
  }
}
