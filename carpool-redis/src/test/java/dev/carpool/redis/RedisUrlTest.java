package dev.carpool.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.carpool.redis.RedisUrl.PeerCheck;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedisUrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          redis://cache                     | redis://cache:6379
          redis://cache:                    | redis://cache:6379
          redis://cache:7000/               | redis://cache:7000
          redis://cache:7000/3/             | redis://cache:7000/3
          redis://my_cache:7000/3#note      | redis://my_cache:7000/3
          redis://                          | redis://127.0.0.1:6379
          redis:///2                        | redis://127.0.0.1:6379/2
          redis://:7000                     | redis://127.0.0.1:7000
          redis://secret@                   | redis://127.0.0.1:6379
          valkey://cache                    | redis://cache:6379
          valkeys://cache                   | rediss://cache:6379
          REDISS://cache                    | rediss://cache:6379
          redis+ssl://cache                 | rediss://cache:6379
          redis+tls://cache                 | rediss://cache:6379
          cache                             | redis://cache:6379
          redis:7000                        | redis://redis:7000
          app:secret@cache:7000/1           | redis://cache:7000/1
          redis://[::1]                     | redis://[::1]:6379
          [2001:db8::1]:7000                | redis://[2001:db8::1]:7000
          redis://[fe80::1%25eth0]:7000     | redis://[fe80::1%eth0]:7000
          redis://[fe80::1%eth0]            | redis://[fe80::1%eth0]:6379
          redis://cache/1?db=4              | redis://cache:6379/4
          redis://cache?clientName=a?db=4   | redis://cache:6379/4
          redis://cache? client_name =a@b   | redis://cache:6379
          redis://cache?family=0&db=4       | redis://cache:6379/4
          rediss://cache?ssl_cert_reqs=none | rediss://cache:6379
          redis://cache?DATABASE=4          | redis://cache:6379/4
          redis://cache?clientName=app@east | redis://cache:6379
          """)
  void readsTheAddress(String url, String expected) {
    assertThat(RedisUrl.parse(url)).hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          secret         |      | secret
          :secret        |      | secret
          app:secret     | app  | secret
          app:           | app  | ''
          :              |      |
          a%40b:p%2Fq+r  | a@b  | p/q+r
          p%3Aq          |      | p:q
          :p@ss/w?rd#1:2 |      | p@ss/w?rd#1:2
          app:50%off     | app  | 50%off
          :two words     |      | two words
          :%C3%A9té      |      | été
          :a://b         |      | a://b
          """)
  void readsTheCredentials(String userInfo, String user, String password) {
    RedisUrl url = RedisUrl.parse("redis://" + userInfo + "@cache:7000/2?timeout=1s");

    assertThat(url.user()).isEqualTo(user);
    assertThat(url.password()).isEqualTo(password);
    assertThat(url).hasToString("redis://cache:7000/2");
  }

  @Test
  void anyPasswordSurvivesEscapedOrNot() {
    Random random = new Random(1);
    String alphabet = "ab1 :/?#[]@!$&'()*+,;=\\\"<>{}|^`~é";
    for (int i = 0; i < 2_000; i++) {
      StringBuilder chars = new StringBuilder();
      random
          .ints(1 + random.nextInt(12), 0, alphabet.length())
          .forEach(at -> chars.append(alphabet.charAt(at)));
      String password = chars.toString();
      String escaped = URLEncoder.encode(password, UTF_8).replace("+", "%20");

      assertThat(RedisUrl.parse("redis://app:" + password + "@cache/1"))
          .isEqualTo(RedisUrl.parse("redis://app:" + escaped + "@cache/1"))
          .returns(password, RedisUrl::password);
    }
  }

  @Test
  void readsTheParameters() {
    assertThat(
            RedisUrl.parse(
                "rediss://cache?timeout=5S&CLIENTNAME=a%26b;protocol=3&verifyPeer=ca"
                    + "&libraryName=lib&libraryVersion=1.2&db="))
        .isEqualTo(
            new RedisUrl(
                "cache",
                6379,
                true,
                null,
                null,
                null,
                Duration.ofSeconds(5),
                "a&b",
                3,
                PeerCheck.CA,
                "lib",
                "1.2"));
  }

  @Test
  void readsParametersAsOtherClientsSpellThem() {
    assertThat(RedisUrl.parse("rediss://cache?client_name=a&verify-peer=ca&protocol=RESP3"))
        .isEqualTo(RedisUrl.parse("rediss://cache?clientName=a&verifyPeer=CA&protocol=3"));
  }

  @ParameterizedTest
  @CsvSource({
    "250,PT0.25S",
    "1.5s,PT1.5S",
    "500us,PT0.0005S",
    "2 m,PT2M",
    "1d,PT24H",
    "-1,PT0S",
    "0,PT0S",
    "5 Seconds,PT5S",
    "1min,PT1M",
    ".5s,PT0.5S",
    "500µs,PT0.0005S",
    "0.1ns,PT0.000000001S"
  })
  void readsTimeouts(String text, Duration expected) {
    assertThat(RedisUrl.parse("redis://cache?timeout=" + text).timeout()).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "  redis://:pw@cache:7000/1\r\n",
        "\"redis://:pw@cache:7000/1\"",
        " ' redis://:pw@cache:7000/1 ' ",
        "“redis://:pw@cache:7000/1”",
        "<redis://:pw@cache:7000/1>",
        "\uFEFFredis://:pw@cache:7000/1\u00A0",
        "Redis://:pw@ cache : 7000 / 1"
      })
  void pastingChangesNothing(String pasted) {
    assertThat(RedisUrl.parse(pasted)).isEqualTo(RedisUrl.parse("redis://:pw@cache:7000/1"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ' '                                   | empty
          http://:hunter2@cache                 | scheme
          redis-cli -u redis://:hunter2@cache   | must start with
          rediss:/:hunter2@cache                | must start with
          redis-sentinel://hunter2@cache#main   | Sentinels
          redis-socket://hunter2@/run/redis     | Unix socket
          redis://:hunter2@a:7000,b:7001        | list
          cache:6380,password=hunter2,ssl=True  | list
          redis://app:hunter2                   | port
          redis://app:hunter2:7000              | '@'
          redis://::1                           | IPv6
          redis://[::1:7000                     | IPv6
          redis://:hunter2@${HOST}              | host
          redis://:hunter2@cache:65536          | port
          redis://:hunter2@cache:0              | port
          redis://cache/hunter2                 | database
          redis://cache/-1                      | database
          redis://cache/99999999999             | database
          redis://:hunter2%41%@cache            | %25
          redis://:hunter2%be@cache             | %25
          redis://cache?password=hunter2        | parameter password is not supported
          redis://cache?ssl=true                | parameter ssl is not supported
          redis://cache?databse=4               | parameter databse is not supported
          redis://cache?hunter2                 | no '='
          redis://cache?timeout=soon            | timeout
          redis://cache?timeout=999999999999d   | too long
          redis://cache?timeout=5               | milliseconds or seconds
          redis://cache?timeout=0.5             | milliseconds or seconds
          6379                                  | localhost:6379
          redis://:hunter2@6380                 | localhost:6379
          redis://rediss://app:hunter2@cache    | two schemes
          redis: //cache                        | must start with
          /run/redis.sock                       | Unix socket
          redis://cache/0?password=a@hunter2    | not supported
          redis://cache?protocol=4              | protocol
          redis://cache?verifyPeer=maybe        | verifyPeer
          """)
  void refusesWithTheCauseAndNoSecret(String url, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RedisUrl.parse(url))
        .withMessageContaining(cause)
        .withMessageNotContaining("hunter2")
        .withNoCause();
  }

  @Test
  void takesAVeryLongToken() {
    String token = "a%2F?@".repeat(200_000);

    assertThat(RedisUrl.parse("redis://:" + token + "@cache").password()).hasSize(800_000);
  }
}
