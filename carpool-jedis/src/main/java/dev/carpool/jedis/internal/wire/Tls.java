package dev.carpool.jedis.internal.wire;

import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.SslOptions;

/** Layers TLS on a socket as a client config asks. Jedis's own code hides the socket beneath. */
public final class Tls {
  private Tls() {}

  public static boolean isWanted(JedisClientConfig config) {
    return config.isSsl() || config.getSslOptions() != null;
  }

  @SuppressWarnings("deprecation") // The factory and the parameters are still honoured by Jedis.
  static SSLSocket layer(Socket tcp, HostAndPort address, JedisClientConfig config)
      throws IOException, GeneralSecurityException {
    SslOptions options = config.getSslOptions();
    SSLSocketFactory factory =
        options != null
            ? options.createSslContext().getSocketFactory()
            : config.getSslSocketFactory();
    if (factory == null) {
      factory = (SSLSocketFactory) SSLSocketFactory.getDefault();
    }
    SSLSocket tls =
        (SSLSocket) factory.createSocket(tcp, address.getHost(), address.getPort(), true);
    SSLParameters given = options != null ? options.getSslParameters() : config.getSslParameters();
    if (given != null) {
      tls.setSSLParameters(given);
    }
    // Blank parameters are Jedis's way to turn the host name check off. Those that choose ciphers
    // or protocols must not do so as a side effect.
    if (given == null
        || (options == null
            && given.getEndpointIdentificationAlgorithm() == null
            && (given.getCipherSuites() != null || given.getProtocols() != null)
            && config.getHostnameVerifier() == null)) {
      SSLParameters checked = tls.getSSLParameters();
      checked.setEndpointIdentificationAlgorithm("HTTPS");
      tls.setSSLParameters(checked);
    }
    return tls;
  }

  static int shakeHands(SSLSocket tls, HostAndPort address, JedisClientConfig config)
      throws IOException {
    tls.startHandshake();
    HostnameVerifier verifier = config.getHostnameVerifier();
    if (verifier != null && !verifier.verify(address.getHost(), tls.getSession())) {
      throw new SSLPeerUnverifiedException("The host name verifier refused " + address.getHost());
    }
    return 0;
  }
}
