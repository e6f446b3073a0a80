package dev.carpool.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * A certificate authority made for this JVM with the JDK's keytool. Each certificate is issued on
 * first use, and the files go when the JVM exits.
 *
 * <pre>{@code
 * Certificates ca = Certificates.trusted();
 * RedisServer good = RedisServer.startTls(ca.server());          // connect with ca.sslContext()
 * RedisServer mutual = RedisServer.startMutualTls(ca.server());  // ca.sslContext(ca.client())
 * RedisServer wrongHost = RedisServer.startTls(ca.wrongHost());
 * }</pre>
 */
public final class Certificates {
  /** The password of every key store and trust store. */
  public static final String PASSWORD = "changeit";

  private static final String AUTHORITY = "authority";
  private static @Nullable Certificates shared;

  private final Map<String, Identity> issued = new HashMap<>();
  private final Path directory;
  private final Path allKeys;
  private final Path certificate;
  private final Path trustStore;

  private Certificates() throws IOException, GeneralSecurityException {
    directory = Files.createTempDirectory("carpool-tls");
    directory.toFile().deleteOnExit();
    allKeys = file("all.p12");
    generate(AUTHORITY, "-dname", "CN=Test authority", "-ext", "bc:c");
    Certificate own = load(allKeys).getCertificate(AUTHORITY);
    certificate = pem("authority.crt", "CERTIFICATE", own.getEncoded());
    KeyStore trusted = emptyStore();
    trusted.setCertificateEntry(AUTHORITY, own);
    trustStore = save("trust.p12", trusted);
  }

  /** The authority that a test's clients trust. The JDK's own trust store does not. */
  public static synchronized Certificates trusted() {
    if (shared == null) {
      shared = unchecked(Certificates::new);
    }
    return shared;
  }

  /** A certificate for {@code localhost} and {@code 127.0.0.1}. */
  public Identity server() {
    return identity("server", "dns:localhost,ip:127.0.0.1");
  }

  /** A valid certificate for some other host. */
  public Identity wrongHost() {
    return identity("wrong-host", "dns:elsewhere.invalid");
  }

  /** A certificate for a client of a mutual-TLS server. */
  public Identity client() {
    return identity("client", "dns:client.invalid");
  }

  /** The authority's own certificate, in PEM. */
  public Path certificate() {
    return certificate;
  }

  /** A PKCS #12 store that trusts this authority alone. */
  public Path trustStore() {
    return trustStore;
  }

  /** A context that trusts this authority alone. */
  public SSLContext sslContext() {
    return unchecked(() -> context(null));
  }

  /** A context that trusts this authority alone and presents a client certificate. */
  public SSLContext sslContext(Identity client) {
    return unchecked(() -> {
      var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(load(client.keyStore()), PASSWORD.toCharArray());
      return context(keys.getKeyManagers());
    });
  }

  private SSLContext context(KeyManager @Nullable [] keys)
      throws IOException, GeneralSecurityException {
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(load(trustStore));
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys, trust.getTrustManagers(), null);
    return context;
  }

  private synchronized Identity identity(String alias, String names) {
    return issued.computeIfAbsent(alias, key -> unchecked(() -> issue(key, names)));
  }

  private Identity issue(String alias, String names) throws IOException, GeneralSecurityException {
    generate(alias, "-dname", "CN=" + alias, "-ext", "san=" + names, "-signer", AUTHORITY);
    KeyStore all = load(allKeys);
    Key key = all.getKey(alias, PASSWORD.toCharArray());
    KeyStore own = emptyStore();
    own.setKeyEntry(alias, key, PASSWORD.toCharArray(), all.getCertificateChain(alias));
    return new Identity(
        pem(alias + ".crt", "CERTIFICATE", all.getCertificate(alias).getEncoded()),
        pem(alias + ".key", "PRIVATE KEY", key.getEncoded()),
        save(alias + ".p12", own),
        certificate);
  }

  private void generate(String alias, String... options) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-J-XX:TieredStopAtLevel=1", "-genkeypair", "-keyalg", "EC"));
    command.addAll(List.of("-alias", alias, "-startdate", "-1d", "-validity", "7"));
    command.addAll(List.of("-keystore", allKeys.toString(), "-storepass", PASSWORD));
    command.addAll(List.of(options));
    Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
    keytool.getOutputStream().close();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    if (keytool.onExit().join().exitValue() != 0) {
      throw new IOException("keytool failed: " + output);
    }
  }

  private Path pem(String name, String label, byte[] encoded) throws IOException {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(encoded);
    return Files.writeString(
        file(name), "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
  }

  private Path save(String name, KeyStore store) throws IOException, GeneralSecurityException {
    Path file = file(name);
    try (OutputStream out = Files.newOutputStream(file)) {
      store.store(out, PASSWORD.toCharArray());
    }
    return file;
  }

  private Path file(String name) {
    Path file = directory.resolve(name);
    file.toFile().deleteOnExit();
    return file;
  }

  private static KeyStore load(Path file) throws IOException, GeneralSecurityException {
    return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
  }

  private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    return store;
  }

  private interface Step<T> {
    T run() throws IOException, GeneralSecurityException;
  }

  private static <T> T unchecked(Step<T> step) {
    try {
      return step.run();
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException("Cannot make test certificates", e);
    }
  }
}
