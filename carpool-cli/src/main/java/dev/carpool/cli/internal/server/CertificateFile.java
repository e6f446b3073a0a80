package dev.carpool.cli.internal.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads certificates. The JDK's own reader stumbles over a byte-order mark, a key or a comment. */
final class CertificateFile {
  private static final int MOST_MEBIBYTES = 16;
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ((?:X509 )?CERTIFICATE|PKCS7)-----([^-]*+)(-----END)?");

  private CertificateFile() {}

  /** Returns at least one certificate. No message quotes the file, which may hold a key. */
  static List<Certificate> read(Path file) throws IOException, CertificateException {
    byte[] bytes;
    try (InputStream in = new FileInputStream(file.toFile())) {
      bytes = in.readNBytes(MOST_MEBIBYTES << 20);
      if (in.read() >= 0) {
        throw new IOException("it is larger than " + MOST_MEBIBYTES + " MiB");
      }
    }
    // Without its zero bytes, UTF-16 reads as ASCII.
    String text = new String(bytes, ISO_8859_1).replace("\0", "");
    List<Certificate> found = new ArrayList<>();
    if (!text.contains("-----BEGIN ")) {
      found.addAll(decode(bytes, "it is neither PEM nor DER"));
    }
    for (Matcher block = BLOCK.matcher(text); block.find(); ) {
      if (block.group(3) == null) {
        throw new CertificateException("a line -----END " + block.group(1) + "----- is missing");
      }
      found.addAll(decode(Base64.getMimeDecoder().decode(block.group(2)), "a block is damaged"));
    }
    if (found.isEmpty()) {
      throw new CertificateException(
          text.contains("PRIVATE KEY-----")
              ? "it holds a private key, and no certificate"
              : "it holds no certificate");
    }
    return found;
  }

  private static List<Certificate> decode(byte[] der, String ifInvalid)
      throws CertificateException {
    CertificateFactory factory = CertificateFactory.getInstance("X.509");
    try {
      return List.copyOf(factory.generateCertificates(new ByteArrayInputStream(der)));
    } catch (CertificateException invalid) {
      throw new CertificateException(ifInvalid);
    }
  }
}
