package dev.carpool.cli.internal.server;

import dev.carpool.cli.internal.output.Text;
import dev.carpool.redis.ErrorReply;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import redis.clients.jedis.exceptions.JedisDataException;

/** Says what a failed step means, and what to do about it. */
record Diagnosis(Target target, Duration timeout) {
  static final String DNS = "dns";
  static final String CONNECT = "connect";
  static final String TLS = "tls";
  static final String AUTH = "auth";
  static final String PING = "ping";
  static final String DATABASE = "database";

  Finding of(String check, Throwable failure) {
    if (failure instanceof JedisDataException refusal) {
      return ofReply(check, Text.reason(refusal));
    }
    List<Throwable> causes =
        Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(10).toList();
    boolean late = failure instanceof TimeoutException;
    String reason = late ? "no answer within " + Text.time(timeout) : Text.reason(causes.getLast());
    String detail = target + ": " + reason;
    return switch (check) {
      case DNS ->
          Finding.fail(
              check,
              "Cannot resolve " + detail,
              "Check the spelling of the host, and that this machine's resolver knows it.");
      case CONNECT ->
          Finding.fail(
              check,
              "Cannot connect to " + detail,
              late
                  ? "Check the firewall, security group and route between here and the server."
                  : "Check that the server runs, and that its port and bind settings match.");
      case TLS -> Finding.fail(check, "No TLS with " + detail, tlsFix(causes));
      default -> Finding.fail(check, "No reply from " + detail, silenceFix(late, reason));
    };
  }

  private static String tlsFix(List<Throwable> causes) {
    Throwable root = causes.getLast();
    if (root instanceof CertificateExpiredException
        || root instanceof CertificateNotYetValidException) {
      return "Renew the server's certificate, or set this machine's clock.";
    }
    if (root.getClass() == CertificateException.class) {
      return "Connect by a name that the certificate lists, or reissue it for this name.";
    }
    if (causes.stream().anyMatch(CertificateException.class::isInstance)) {
      return "Give the issuer's certificate with --cacert, and put it in the application's trust store.";
    }
    return "Use redis:// if this port does not speak TLS; if it does, check that the server is"
        + " not paused, and give --keystore if it wants a client certificate.";
  }

  private String silenceFix(boolean late, String reason) {
    if (late) {
      return "The server accepts connections but does not answer: look for a paused process or"
          + " container, a slow command, or a proxy with nothing behind it.";
    }
    if (target.tls() != null) {
      return "If the server demands a client certificate, give one that it trusts with --keystore.";
    }
    return reason.startsWith("Unknown reply")
        ? "This is not a plain Redis port: check the port, and use rediss:// if it speaks TLS."
        : "The server hung up: use rediss:// if this port speaks TLS, or else read its log.";
  }

  private Finding ofReply(String check, String reply) {
    // A server that does not know a command quotes its arguments, and AUTH's are secret.
    String detail = "The server says: " + reply.replaceFirst("(?s),? with args.*", "");
    return switch (ErrorReply.of(reply)) {
      case NOT_AUTHENTICATED, WRONG_PASSWORD -> Finding.fail(AUTH, detail, credentialsFix());
      case TOO_MANY_CLIENTS ->
          Finding.fail(
              "clients", detail, "Raise maxclients, or lower maxTotal in the applications.");
      default -> Finding.fail(check, detail, replyFix(check, reply));
    };
  }

  private String credentialsFix() {
    String password = target.password();
    return password != null && !password.equals(password.strip())
        ? "The password starts or ends with a space or a line break: take that out unless it is meant."
        : "Name the user as in redis://USER:@host, colon included, and give its password in CARPOOL_PASSWORD.";
  }

  private static String replyFix(String check, String reply) {
    return switch (reply.split(" ", 2)[0]) {
      case "LOADING" -> "Wait until the server has loaded its data.";
      case "BUSY" -> "A script holds the server: wait for it, or end it with SCRIPT KILL.";
      case "MASTERDOWN" -> "This replica has lost its primary: connect to the primary.";
      case "DENIED" -> "Set a password on the server, or turn its protected mode off.";
      case "NOPERM" -> "Allow this user SELECT, or use database 0.";
      default ->
          switch (check) {
            case AUTH -> "If the server has no password, give none in the URL or the environment.";
            case DATABASE ->
                "Use a database below the server's databases setting; a cluster has only 0.";
            default -> "Read the server's log.";
          };
    };
  }
}
