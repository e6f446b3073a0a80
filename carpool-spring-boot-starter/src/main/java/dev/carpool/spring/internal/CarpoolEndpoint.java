package dev.carpool.spring.internal;

import dev.carpool.Carpool;
import dev.carpool.Carpools;
import dev.carpool.PoolStats;
import dev.carpool.SizingAdvice;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Shows each open pool's statistics and sizing advice, by name. A keyed pool has no advice. */
@Endpoint(id = "carpool")
public final class CarpoolEndpoint {
  /** The endpoint's answer. */
  public record Report(Map<String, Pool> pools, Map<String, PoolStats> keyedPools)
      implements OperationResponseBody {}

  /** One pool. */
  public record Pool(int maxTotal, SizingAdvice advice, PoolStats stats) {}

  CarpoolEndpoint() {}

  /** Returns the report. */
  @ReadOperation
  public Report pools() {
    Map<String, Pool> pools = new LinkedHashMap<>();
    for (Carpool<?> pool : Carpools.open()) {
      pools.put(pool.name(), new Pool(pool.config().maxTotal(), pool.sizingAdvice(), pool.stats()));
    }
    Map<String, PoolStats> keyedPools = new LinkedHashMap<>();
    Carpools.openKeyed().forEach(pool -> keyedPools.put(pool.name(), pool.stats()));
    return new Report(pools, keyedPools);
  }
}
