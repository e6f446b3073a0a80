package dev.carpool.bench.driver;

import glide.api.GlideClient;
import glide.api.models.configuration.GlideClientConfiguration;
import glide.api.models.configuration.NodeAddress;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Valkey GLIDE, with its limits raised so that it refuses no caller. */
public final class GlideDriver implements Driver {

  private static final int DEFAULT_IN_FLIGHT = 1000;
  private static final int TIMEOUT_MILLIS = 10_000;

  private final GlideClient client;

  public GlideDriver(Endpoint endpoint, int callers) {
    client =
        GlideClient.createClient(
                GlideClientConfiguration.builder()
                    .address(
                        NodeAddress.builder().host(Endpoint.HOST).port(endpoint.port()).build())
                    .clientName(endpoint.clientName())
                    .inflightRequestsLimit(DEFAULT_IN_FLIGHT + callers)
                    .requestTimeout(TIMEOUT_MILLIS)
                    .build())
            .join();
  }

  @Override
  public @Nullable String get(String key) {
    return client.get(key).join();
  }

  @Override
  public String set(String key, String value) {
    return client.set(key, value).join();
  }

  @Override
  public void close() {
    try {
      client.close();
    } catch (ExecutionException e) {
      throw new IllegalStateException(e);
    }
  }
}
