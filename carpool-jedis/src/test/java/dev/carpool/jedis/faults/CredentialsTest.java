package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.patient;
import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static dev.carpool.jedis.faults.Waiting.within;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import redis.clients.authentication.core.IdentityProvider;
import redis.clients.authentication.core.SimpleToken;
import redis.clients.authentication.core.TokenAuthConfig;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.authentication.AuthXManager;
import redis.clients.jedis.exceptions.JedisAccessControlException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;

/** Rotated passwords and tokens work, and no secret is ever shown (guarantee 8). */
class CredentialsTest {
  @RegisterExtension static final CapturedLog LOG = new CapturedLog();

  private static final String SECRET = "hunter2";

  @InEveryMode
  void credentialsAreAskedForOnEachConnect(Mode mode) {
    var password = new AtomicReference<>("first");
    var client =
        DefaultJedisClientConfig.builder()
            .credentialsProvider(() -> new DefaultRedisCredentials(null, password.get()));
    try (RedisServer server = RedisServer.start("--requirepass", "first");
        Subject subject = mode.open(server.url(), patient(), client).warm(2)) {
      server.command("CONFIG", "SET", "requirepass", "second");
      server.command("CLIENT", "KILL", "TYPE", "normal");
      eventually(() ->
          assertThatThrownBy(() -> subject.incr("n"))
              .isInstanceOf(JedisAccessControlException.class)
              .hasMessageContaining("WRONGPASS"));
      password.set("second");
      within(ofSeconds(1), () -> assertThat(subject.incr("n")).isOne());
    }
  }

  @InEveryMode
  void aProviderThatIsSlowerThanTheSocketTimeoutWorks(Mode mode) {
    var client =
        Mode.socketTimeout(1000)
            .credentialsProvider(() -> {
              // Jedis's config builder asks too, on the thread that builds the pool.
              if (Thread.currentThread().getName().startsWith("carpool-")) {
                pause(1200);
              }
              return new DefaultRedisCredentials(null, "pw");
            });
    try (RedisServer server = RedisServer.start("--requirepass", "pw");
        Subject subject = mode.open(server.url(), patient(), client)) {
      within(ofSeconds(2), () -> subject.set("k", "v"));
    }
  }

  @InEveryMode
  void aRenewedTokenReachesOpenSockets(Mode mode) {
    try (RedisServer server = RedisServer.start()) {
      AuthXManager tokens = tokens(server);
      var client = Mode.socketTimeout(30_000).authXManager(tokens);
      try (Subject subject = mode.open(server.url(), patient(), client)) {
        assertThat(whoAmI(subject)).isEqualTo("first");
        tokens.authenticateConnections(token("second"));
        assertThat(whoAmI(subject)).isEqualTo("second");
        // The server would close the sockets that still belong to this user.
        server.command("ACL", "DELUSER", "first");
        assertThat(subject.incr("n")).isOne();
        assertThat(subject.stats().created()).isOne();
      }
    }
  }

  @Test
  void aRenewedTokenReachesASubscriber() {
    try (RedisServer server = RedisServer.start()) {
      AuthXManager tokens = tokens(server);
      var client = Mode.socketTimeout(30_000).resp3().authXManager(tokens);
      try (Subject subject =
          new Mode(true, true, Threads.PLATFORM).open(server.url(), patient(), client)) {
        var heard = new CompletableFuture<String>();
        JedisPubSub listener =
            new JedisPubSub() {
              @Override
              public void onMessage(String channel, String message) {
                heard.complete(message);
                unsubscribe();
              }
            };
        Future<Throwable> subscriber = subject.startFailing(() -> subject.subscribe(listener, "c"));
        eventually(() -> assertThat(listener.isSubscribed()).isTrue());
        tokens.authenticateConnections(token("second"));
        eventually(() -> assertThat(server.command("CLIENT", "LIST")).contains("user=second"));
        server.command("ACL", "DELUSER", "first");
        server.command("PUBLISH", "c", "still here");
        assertThat(resultOf(heard)).isEqualTo("still here");
        assertThat(resultOf(subscriber)).isNull();
      }
    }
  }

  @InEveryMode
  void aFailedHandshakeLeaksNoSocket(Mode mode) {
    List<DefaultJedisClientConfig.Builder> failing =
        List.of(
            DefaultJedisClientConfig.builder().database(1),
            DefaultJedisClientConfig.builder().password("wrong"),
            DefaultJedisClientConfig.builder().password("pw").database(99),
            DefaultJedisClientConfig.builder()
                .credentialsProvider(() -> {
                  if (Thread.currentThread().getName().startsWith("carpool-")) {
                    throw new IllegalStateException("The vault is shut");
                  }
                  return new DefaultRedisCredentials(null, "pw");
                }));
    try (RedisServer server = RedisServer.start("--requirepass", "pw")) {
      for (DefaultJedisClientConfig.Builder client : failing) {
        try (Subject subject = mode.open(server.url(), PoolConfig.builder(), client)) {
          subject.assertFails(() -> subject.get("k")).isInstanceOf(JedisException.class);
          within(Duration.ZERO, () -> assertThat(server.clients()).isZero());
          assertThat(subject.stats().created()).isZero();
        }
      }
    }
  }

  @InEveryMode
  void aRefusedPasswordIsShownNowhere(Mode mode) throws JMException {
    assertKeepsTheSecret(mode, "requirepass other", "WRONGPASS");
  }

  @InEveryMode
  void aServerThatQuotesThePasswordIsNotRepeated(Mode mode) throws JMException {
    assertKeepsTheSecret(
        mode, "rename-command AUTH \"\"\nrename-command HELLO \"\"", "unknown command");
  }

  private static void assertKeepsTheSecret(Mode mode, String config, String cause)
      throws JMException {
    try (RedisServer server = RedisServer.startWithConfig(config);
        Subject subject = mode.open(server.url().replace("//", "//:" + SECRET + "@"), patient())) {
      Throwable failure = resultOf(subject.startFailing(() -> subject.set(SECRET, SECRET)));
      assertThat(failure).hasMessageContaining(cause);
      eventually(() -> assertThat(LOG.linesAbout(subject)).isNotEmpty());

      var shown = new StringWriter();
      var out = new PrintWriter(shown);
      failure.printStackTrace(out);
      Carpool<?> engine = subject.engine();
      out.println(List.of(subject.product(), engine, engine.config(), engine.stats(), LOG.text()));
      MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
      for (ObjectName bean : subject.beans()) {
        for (MBeanAttributeInfo attribute : beans.getMBeanInfo(bean).getAttributes()) {
          out.println(
              Arrays.deepToString(
                  new Object[] {bean, beans.getAttribute(bean, attribute.getName())}));
        }
      }
      assertThat(shown.toString()).doesNotContain(SECRET);
    }
  }

  @InEveryMode
  void aTimeoutNamesThePoolItsCountsAndTheHolderButNoArgument(Mode mode) throws Exception {
    try (RedisServer server = RedisServer.start();
        Subject subject =
            mode.open(server.url(), trusting().maxTotal(1).maxWait(ofMillis(300))).warm(1)) {
      var handle = new AtomicReference<AutoCloseable>();
      mode.threads().run(1, caller -> handle.set(subject.pin()));
      subject
          .assertFails(() -> subject.blpop(1, SECRET))
          .isInstanceOf(JedisConnectionException.class)
          .hasMessageContainingAll(subject.engine().name(), "active=1", "maxTotal=1", "caller-0")
          .hasMessageContaining(server.host() + ":" + server.port())
          .hasMessageNotContaining(SECRET);
      handle.get().close();

      server.kill();
      subject
          .assertFails(() -> subject.set(SECRET, SECRET))
          .isInstanceOf(OutcomeUnknownException.class)
          .hasMessageContainingAll("SET", subject.engine().name())
          .hasMessageNotContaining(SECRET);
    }
  }

  private static Object whoAmI(Subject subject) {
    return subject.execute(new CommandArguments(Protocol.Command.ACL).add("WHOAMI"));
  }

  private static AuthXManager tokens(RedisServer server) {
    for (String user : List.of("first", "second")) {
      server.command("ACL", "SETUSER", user, "on", ">" + user + "-token", "~*", "&*", "+@all");
    }
    IdentityProvider provider = () -> token("first");
    return new AuthXManager(
        TokenAuthConfig.builder()
            .identityProviderConfig(() -> provider)
            .expirationRefreshRatio(0.9f)
            .tokenRequestExecTimeoutInMs(30_000)
            .build());
  }

  private static SimpleToken token(String user) {
    long now = System.currentTimeMillis();
    return new SimpleToken(user, user + "-token", now + 3_600_000, now, Map.of());
  }
}
