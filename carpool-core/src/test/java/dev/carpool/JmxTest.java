package dev.carpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.rmi.server.RMIServerSocketFactory;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.management.JMX;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXConnectorServer;
import javax.management.remote.JMXConnectorServerFactory;
import javax.management.remote.JMXServiceURL;
import javax.management.remote.rmi.RMIConnectorServer;
import javax.management.timer.Timer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads and drives pools through an RMI connection on loopback. */
class JmxTest {
  private static final MBeanServer LOCAL = ManagementFactory.getPlatformMBeanServer();
  private static JMXConnectorServer server;
  private static JMXConnector client;
  private static MBeanServerConnection remote;

  @BeforeAll
  @SuppressWarnings("BanJNDI") // The address holds this test's own stub, and needs no look-up.
  static void connect() throws IOException {
    System.setProperty("java.rmi.server.hostname", "127.0.0.1");
    RMIServerSocketFactory loopback =
        port -> new ServerSocket(port, 0, InetAddress.getLoopbackAddress());
    server =
        JMXConnectorServerFactory.newJMXConnectorServer(
            new JMXServiceURL("service:jmx:rmi://127.0.0.1"),
            Map.of(RMIConnectorServer.RMI_SERVER_SOCKET_FACTORY_ATTRIBUTE, loopback),
            LOCAL);
    server.start();
    client = JMXConnectorFactory.connect(server.getAddress());
    remote = client.getMBeanServerConnection();
  }

  @AfterAll
  static void disconnect() throws IOException {
    client.close();
    server.stop();
  }

  private static Carpool<Object> open(PoolConfig.Builder config) {
    return Carpool.create(Object::new, config.build());
  }

  private static ObjectName named(String name) throws Exception {
    return new ObjectName("dev.carpool:type=Pool,name=" + name);
  }

  private static Set<ObjectName> all() throws Exception {
    return remote.queryNames(new ObjectName("dev.carpool:*"), null);
  }

  @Test
  void showsCommonsPoolsAttributes() throws Exception {
    try (Carpool<Object> pool = open(PoolConfig.builder().name("orders").maxTotal(5))) {
      List<Lease<Object>> leases = Stream.generate(pool::borrow).limit(4).toList();
      leases.get(0).close();
      leases.get(1).invalidate();
      ObjectName name = named("orders");
      Map<String, Object> expected =
          Map.of(
              "NumActive",
              2,
              "NumIdle",
              1,
              "NumWaiters",
              0,
              "BorrowedCount",
              4L,
              "ReturnedCount",
              1L,
              "CreatedCount",
              4L,
              "DestroyedCount",
              1L,
              "MaxTotal",
              5,
              "MaxWaitMillis",
              -1L,
              "Lifo",
              true);
      for (var attribute : expected.entrySet()) {
        assertThat(remote.getAttribute(name, attribute.getKey()))
            .as(attribute.getKey())
            .isEqualTo(attribute.getValue());
      }
      for (MBeanAttributeInfo attribute : remote.getMBeanInfo(name).getAttributes()) {
        assertThat(remote.getAttribute(name, attribute.getName()).getClass().getName())
            .as("a console needs none of Carpool's classes")
            .startsWith("java");
      }
    }
    assertThat(all()).isEmpty();
  }

  @Test
  void advisesResizesAndListsHolders() throws Exception {
    try (Carpool<Object> pool =
        open(
            PoolConfig.builder()
                .name("tight")
                .maxTotal(2)
                .minIdle(2)
                .traceBorrows(true)
                .evictionPolicy((candidate, config) -> true))) {
      CarpoolMXBean bean = JMX.newMXBeanProxy(remote, named("tight"), CarpoolMXBean.class);
      var borrows = Stream.generate(() -> pool.borrowAsync(PoolConfig.FOREVER)).limit(12).toList();
      borrows.get(0).join();
      borrows.get(1).join();
      assertThat(bean.listHolders())
          .hasSize(2)
          .allMatch(holder -> holder.contains("advisesResizes"));
      assertThat(bean.getAdvisedMaxTotal()).isBetween(3, 12);
      assertThat(bean.getSizingAdvice()).contains("found none free");

      bean.resize(12);
      borrows.stream().map(borrow -> borrow.join()).toList().forEach(Lease::close);
      bean.evict();
      assertThat(bean.getDestroyedByEvictorCount()).isEqualTo(12);
      bean.resize(1);
      assertThat(bean.getMinIdle()).isEqualTo(1);
      assertThatThrownBy(() -> bean.resize(0)).hasMessageContaining("maxTotal");
    }
  }

  @Test
  void aKeyedPoolHasOneMBeanThatListsItsKeysOnRequest() throws Exception {
    PoolConfig config = PoolConfig.builder().name("hosts").build();
    try (KeyedCarpool<String, Object> pool = KeyedCarpool.create(_ -> new Object(), config)) {
      pool.borrow("a").holdIndefinitely();
      pool.addObject("b");
      ObjectName name = new ObjectName("dev.carpool:type=KeyedPool,name=hosts");
      assertThat(all()).containsExactly(name);
      KeyedCarpoolMXBean bean = JMX.newMXBeanProxy(remote, name, KeyedCarpoolMXBean.class);
      assertThat(List.of(bean.getNumKeys(), bean.getNumActive(), bean.getNumIdle()))
          .containsExactly(2, 1, 1);
      assertThat(bean.listCountsByKey())
          .isEqualTo(Map.of("a", new KeyCounts(1, 0, 0), "b", new KeyCounts(0, 1, 0)));
      bean.resizeAcrossKeys(1);
      assertThat(bean.getMaxTotalAcrossKeys()).isEqualTo(1);
      assertThat(bean.getNumIdle()).isZero();
      assertThat(Carpools.openKeyed()).containsExactly(pool);
    }
    assertThat(all()).isEmpty();
    assertThat(Carpools.openKeyed()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"[::1]:6379", "a,type=Other", "*", "wh?t \"now\"\\", "two\nlines", "池"})
  void anyNameIsSafe(String name) throws Exception {
    try (Carpool<Object> pool = open(PoolConfig.builder().name(name))) {
      assertThat(all()).containsExactly(named(ObjectName.quote(pool.name())));
    }
  }

  @Test
  void namesNeverClash() throws Exception {
    LOCAL.registerMBean(new Timer(), named("twin"));
    try (Carpool<Object> first = open(PoolConfig.builder().name("twin"));
        Carpool<Object> second = open(PoolConfig.builder().name("twin"));
        Carpool<Object> hidden = open(PoolConfig.builder().name("twin").jmxEnabled(false))) {
      assertThat(Carpools.open()).containsExactly(first, second, hidden);
      assertThat(hidden.name()).isEqualTo("twin-3");
      assertThat(all()).containsOnly(named("twin"), named("twin,copy=2"), named("twin-2"));
    } finally {
      LOCAL.unregisterMBean(named("twin"));
    }
  }
}
