package dev.carpool.cli.internal.server;

import dev.carpool.cli.internal.output.Text;
import dev.carpool.redis.RedisUrl;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.SslVerifyMode;

/** What it takes to reach a server beside its URL: certificates, and the environment's password. */
public final class ServerOptions {
  public static final String URL_HELP =
      "redis://[user:password@]host[:port][/db], or rediss:// for TLS. A password that the URL"
          + " lacks is taken from CARPOOL_PASSWORD or REDISCLI_AUTH.";

  /** A key store needs one, though this one holds nothing secret and stays in memory. */
  private static final char[] TRUST_STORE_PASSWORD = "public".toCharArray();

  private final Map<String, String> environment;

  @Option(
      names = "--cacert",
      paramLabel = "FILE",
      description = "Trust the certificate authorities in this PEM file, and no others.")
  @Nullable Path authorities;

  @Option(
      names = "--keystore",
      paramLabel = "FILE",
      description =
          "A PKCS #12 client certificate for mutual TLS, with its password in"
              + " CARPOOL_KEYSTORE_PASSWORD.")
  @Nullable Path keyStore;

  public ServerOptions(Map<String, String> environment) {
    this.environment = environment;
  }

  /** Whether any of the TLS options was given. */
  public boolean hasTls() {
    return authorities != null || keyStore != null;
  }

  /** Combines the URL with the options; whatever is wrong with either is bad usage. */
  public Target target(CommandLine command, String typedUrl) {
    try {
      RedisUrl url = RedisUrl.parse(typedUrl);
      if (hasTls() && !url.tls()) {
        throw new IllegalArgumentException("--cacert and --keystore need a rediss:// URL");
      }
      return new Target(url, url.user(), password(url), url.tls() ? tls(url) : null);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(command, Text.reason(e));
    }
  }

  private @Nullable String password(RedisUrl url) {
    return Stream.of(
            url.password(), environment.get("CARPOOL_PASSWORD"), environment.get("REDISCLI_AUTH"))
        .filter(password -> password != null && !password.isEmpty())
        .findFirst()
        .orElse(url.password());
  }

  private SslOptions tls(RedisUrl url) {
    SslOptions.Builder tls = SslOptions.builder();
    tls.sslVerifyMode(
        switch (Objects.requireNonNullElse(url.verifyPeer(), RedisUrl.PeerCheck.FULL)) {
          case NONE -> SslVerifyMode.INSECURE;
          case CA -> SslVerifyMode.CA;
          case FULL -> SslVerifyMode.FULL;
        });
    if (authorities != null) {
      byte[] store = trustStore(authorities);
      tls.truststore(() -> new ByteArrayInputStream(store), TRUST_STORE_PASSWORD);
    }
    if (keyStore != null) {
      char[] password = environment.getOrDefault("CARPOOL_KEYSTORE_PASSWORD", "").toCharArray();
      try {
        KeyStore.getInstance(keyStore.toFile(), password);
      } catch (IOException | GeneralSecurityException e) {
        throw new IllegalArgumentException(
            "Cannot open --keystore with CARPOOL_KEYSTORE_PASSWORD: " + Text.reason(e), e);
      }
      tls.keystore(keyStore.toFile(), password);
    }
    return tls.build();
  }

  private static byte[] trustStore(Path pem) {
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate authority : CertificateFile.read(pem)) {
        store.setCertificateEntry("authority-" + store.size(), authority);
      }
      var bytes = new ByteArrayOutputStream();
      store.store(bytes, TRUST_STORE_PASSWORD);
      return bytes.toByteArray();
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException("Cannot read --cacert: " + Text.reason(e), e);
    }
  }
}
