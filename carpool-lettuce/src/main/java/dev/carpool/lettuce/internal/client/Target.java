package dev.carpool.lettuce.internal.client;

import dev.carpool.redis.RedisUrl;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.ProtocolVersion;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where to connect, and the protocol that a URL asked for, which Lettuce's URI cannot hold. */
public record Target(List<RedisURI> uris, @Nullable ProtocolVersion protocol) {
  /** Copies the URIs. */
  public Target {
    if (uris.isEmpty()) {
      throw new IllegalArgumentException("At least one address is needed");
    }
    uris = uris.stream().map(Uris::copy).toList();
  }

  /** Returns the target of the given URIs. */
  public static Target of(List<RedisURI> uris) {
    return new Target(uris, null);
  }

  /** Returns the target of the given URLs. */
  public static Target parse(List<String> urls) {
    List<RedisURI> uris = new ArrayList<>();
    ProtocolVersion protocol = null;
    for (String text : urls) {
      Optional<RedisURI> lettuceOnly = Uris.parseLettuceOnly(text);
      if (lettuceOnly.isPresent()) {
        uris.add(lettuceOnly.get());
      } else {
        RedisUrl url = RedisUrl.parse(text);
        uris.add(Uris.of(url));
        if (url.protocol() != null) {
          protocol = agree(protocol, ProtocolVersion.valueOf("RESP" + url.protocol()));
        }
      }
    }
    return new Target(uris, protocol);
  }

  /** Returns the options with the URL's protocol. */
  public ClientOptions applyTo(ClientOptions options) {
    return protocol == null
        ? options
        : GuardedSetup.copy(options)
            .protocolVersion(agree(options.getConfiguredProtocolVersion(), protocol))
            .build();
  }

  private static ProtocolVersion agree(@Nullable ProtocolVersion set, ProtocolVersion asked) {
    if (set != null && set != asked) {
      throw new IllegalArgumentException(
          "The URL's protocol is " + asked + ", but " + set + " is set elsewhere");
    }
    return asked;
  }
}
