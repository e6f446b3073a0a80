package dev.carpool.internal;

import dev.carpool.Carpool;
import java.lang.management.ManagementFactory;
import java.util.regex.Pattern;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Registers a pool's MBean. A failure is logged and never fatal. */
final class Jmx {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);
  private static final Pattern PLAIN_NAME = Pattern.compile("[\\w.-]+");

  private Jmx() {}

  /** Returns what unregisters it. */
  static Runnable register(String type, String poolName, Object bean) {
    String name = PLAIN_NAME.matcher(poolName).matches() ? poolName : ObjectName.quote(poolName);
    for (int copy = 1; ; copy++) {
      try {
        ObjectName objectName =
            new ObjectName(
                "dev.carpool:type=" + type + ",name=" + name + (copy == 1 ? "" : ",copy=" + copy));
        ManagementFactory.getPlatformMBeanServer().registerMBean(bean, objectName);
        return () -> unregister(objectName);
      } catch (InstanceAlreadyExistsException _) {
        LOG.debug("Carpool in another class loader has a pool named {}", name);
      } catch (JMException | RuntimeException e) {
        LOG.warn("Could not register the MBean of pool '{}'", name, e);
        return () -> {};
      }
    }
  }

  private static void unregister(ObjectName name) {
    try {
      ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
    } catch (JMException | RuntimeException e) {
      LOG.debug("Could not unregister {}", name, e);
    }
  }
}
