package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.patient;
import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.DEADLINE;
import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static dev.carpool.jedis.faults.Waiting.within;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.testing.Certificates;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.concurrent.Future;
import javax.net.ssl.SSLParameters;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.SslVerifyMode;

/** The chain and the host name are verified by default, and TLS weakens no other guarantee. */
@SuppressWarnings("deprecation") // Jedis still honours a socket factory and parameters.
class TlsTest {
  private static final Certificates AUTHORITY = Certificates.trusted();

  private static SslOptions.Builder trustingTheAuthority() {
    return SslOptions.builder()
        .truststore(AUTHORITY.trustStore().toFile(), Certificates.PASSWORD.toCharArray());
  }

  private static DefaultJedisClientConfig.Builder with(SslOptions.Builder options) {
    return Mode.socketTimeout(30_000).sslOptions(options.build());
  }

  private static DefaultJedisClientConfig.Builder withFactory() {
    return Mode.socketTimeout(30_000).sslSocketFactory(AUTHORITY.sslContext().getSocketFactory());
  }

  @InEveryMode
  void mutualTlsCarriesACrowdAndHealsAfterARestart(Mode mode) {
    SslOptions.Builder options =
        trustingTheAuthority()
            .keystore(AUTHORITY.client().keyStore().toFile(), Certificates.PASSWORD.toCharArray());
    try (RedisServer server = RedisServer.startMutualTls(AUTHORITY.server());
        Subject subject = mode.open(server.url(), patient().maxTotal(2), with(options))) {
      Bystanders callers = new Bystanders(subject, 8);
      try (callers) {
        callers.awaitProgress();
      }
      assertThat(callers.failures()).isEmpty();
      server.restart();
      eventually(() -> assertThat(subject.set("k", "v")).isEqualTo("OK"));
    }
  }

  @InEveryMode
  void aFrozenServerHangsNeitherAWriteNorAHandshake(Mode mode) {
    try (RedisServer server = RedisServer.startTls(AUTHORITY.server());
        Subject subject =
            mode.open(server.url(), trusting(), withFactory().socketTimeoutMillis(2000)).warm(1)) {
      server.freeze();
      Future<Throwable> write = subject.startFailing(() -> subject.set("k", "x".repeat(16 << 20)));
      eventually(() -> assertThat(subject.stats().active()).isOne());
      subject.assertFails(() -> subject.get("k")).isInstanceOf(CommandNotSentException.class);
      assertThat(resultOf(write, DEADLINE.plus(SLACK))).isInstanceOf(OutcomeUnknownException.class);
      within(
          ofSeconds(1),
          () ->
              assertThat(subject.engine().lastCreateFailure())
                  .isInstanceOf(SocketTimeoutException.class));
      server.thaw();
      eventually(() -> assertThat(subject.get("k")).isNull());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Execution(ExecutionMode.CONCURRENT)
  void anUnknownAuthorityIsRefused(boolean client) {
    try (RedisServer server = RedisServer.startTls(AUTHORITY.server())) {
      assertRefused(client, server, Mode.socketTimeout(30_000), "certification path");
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void anotherHostsCertificateIsRefusedHoweverTrustIsConfigured() {
    try (RedisServer server = RedisServer.startTls(AUTHORITY.wrongHost())) {
      var onlyProtocols = new SSLParameters(null, new String[] {"TLSv1.3"});
      for (var config :
          List.of(
              with(trustingTheAuthority()),
              withFactory(),
              withFactory().sslParameters(onlyProtocols))) {
        assertRefused(false, server, config, "subject alternative names");
      }
      for (var optedOut :
          List.of(
              with(trustingTheAuthority().sslVerifyMode(SslVerifyMode.CA)),
              withFactory().sslParameters(new SSLParameters()))) {
        try (Subject subject = open(false, server, optedOut)) {
          assertThat(subject.incr("n")).isPositive();
        }
      }
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aHostNameVerifierHasItsSay() {
    try (RedisServer server = RedisServer.startTls(AUTHORITY.server())) {
      assertRefused(
          false, server, withFactory().hostnameVerifier((host, session) -> false), "verifier");
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aMissingClientCertificateIsAFailureToConnect() {
    try (RedisServer server = RedisServer.startMutualTls(AUTHORITY.server())) {
      assertRefused(false, server, withFactory(), "Could not create");
    }
  }

  private static Subject open(
      boolean client, RedisServer server, DefaultJedisClientConfig.Builder config) {
    return new Mode(client, true, Threads.PLATFORM).open(server.url(), patient(), config);
  }

  private static void assertRefused(
      boolean client, RedisServer server, DefaultJedisClientConfig.Builder config, String cause) {
    try (Subject subject = open(client, server, config)) {
      assertThatThrownBy(() -> subject.incr("n"))
          .isInstanceOf(CommandNotSentException.class)
          .hasMessageContaining(cause);
      eventually(() -> assertThat(server.clients()).isZero());
    }
  }
}
