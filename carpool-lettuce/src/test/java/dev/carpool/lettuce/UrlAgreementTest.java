package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.lettuce.internal.client.Target;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Holds Carpool's reading of URLs against Lettuce's own. Nothing is connected to. */
class UrlAgreementTest {
  private static final List<List<String>> PIECES =
      List.of(
          List.of("redis://", "rediss://", "redis+ssl://", "redis+tls://"),
          List.of("", "pw@", ":pw@", "app:pw@", "app:p:w@", "a%40b:p%2F%23%25+w@", ":%C3%A9;=@"),
          List.of("cache", "Cache-1.example", "192.0.2.1", "[2001:db8::1]"),
          List.of("", ":", ":1", ":65535"),
          List.of("", "/", "/0", "/15", "/007"),
          List.of("?", "?db=3&", "?database=4;", "?Database=5&"),
          List.of("timeout=250", "timeout=9S", "timeout=2m", "timeout=5us", "timeout=-1"),
          List.of("", "&clientName=a%20b", "&CLIENTNAME=a+b@c", "&clientName="),
          List.of("", "&verifyPeer=none", "&verifyPeer=CA", "&libraryName=x&libraryVersion=1"),
          List.of("", "#note"));

  @Test
  void everyUrlThatLettuceTakesMeansTheSame() {
    Random random = new Random(3);
    for (int i = 0; i < 5_000; i++) {
      StringBuilder text = new StringBuilder();
      PIECES.forEach(choices -> text.append(choices.get(random.nextInt(choices.size()))));
      String url = text.toString();

      assertThat(meaning(Target.parse(List.of(url)).uris().get(0)))
          .as(url)
          .isEqualTo(meaning(RedisURI.create(url)));
    }
  }

  @SuppressWarnings("deprecation") // The one way to the credentials that both 7.8 and 7.9 have.
  private static List<Object> meaning(RedisURI uri) {
    RedisCredentials login = uri.getCredentialsProvider().resolveCredentials().block();
    return Arrays.asList(
        uri.getHost().replaceAll("[\\[\\]]", ""),
        uri.getPort(),
        uri.isSsl(),
        uri.getVerifyMode(),
        login.getUsername(),
        Arrays.toString(login.getPassword()),
        uri.getDatabase(),
        uri.getTimeout(),
        uri.getClientName(),
        uri.getLibraryName(),
        uri.getLibraryVersion());
  }
}
