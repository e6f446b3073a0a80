package dev.carpool.testing;

import java.nio.file.Path;

/**
 * A certificate and its key, as issued by {@link Certificates}.
 *
 * @param certificate the certificate, in PEM
 * @param key its private key, in PEM (PKCS #8)
 * @param keyStore both in PKCS #12, under {@link Certificates#PASSWORD}
 * @param authority the issuer's certificate, in PEM
 */
public record Identity(Path certificate, Path key, Path keyStore, Path authority) {
  /** The lines that give a server this identity; the caller adds {@code tls-port}. */
  public String serverConfig() {
    return """
    tls-cert-file "%s"
    tls-key-file "%s"
    tls-ca-cert-file "%s"
    """
        .formatted(certificate, key, authority);
  }
}
