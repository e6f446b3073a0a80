package dev.carpool.cli.internal.server;

import java.io.IOException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.SslVerifyMode;

/** Judges a TLS handshake that succeeds. */
final class TlsCheck {
  private static final Duration RENEWAL_NOTICE = Duration.ofDays(14);

  private TlsCheck() {}

  static Finding shakeHands(SSLSocket socket, SslOptions options) throws IOException {
    socket.startHandshake();
    SSLSession session = socket.getSession();
    Instant expiry = ((X509Certificate) session.getPeerCertificates()[0]).getNotAfter().toInstant();
    String detail = session.getProtocol() + ", certificate valid until " + expiry;
    if (options.getSslVerifyMode() != SslVerifyMode.FULL) {
      return Finding.warn(
          Diagnosis.TLS,
          detail + ", but the server's identity was not verified",
          "Take verifyPeer out of the URL, and give the issuer's certificate with --cacert.");
    }
    return expiry.isBefore(Instant.now().plus(RENEWAL_NOTICE))
        ? Finding.warn(Diagnosis.TLS, detail, "Renew the server's certificate before then.")
        : Finding.ok(Diagnosis.TLS, detail + ", chain and host name verified");
  }
}
