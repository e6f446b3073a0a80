package dev.carpool.lettuce.internal.pool;

import dev.carpool.Lease;
import dev.carpool.lettuce.internal.client.GuardedClusterConnection;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import java.time.Duration;

/** A lease on a connection. Closing either ends both. */
final class ConnectionLease<C extends StatefulConnection<?, ?>> implements Lease<C> {
  private final Lease<Pooled> lease;
  private final Loan loan;
  private final C connection;

  @SuppressWarnings("unchecked") // A lent connection has the interface of the one that it wraps.
  ConnectionLease(Lease<Pooled> lease, Loan loan) {
    this.lease = lease;
    this.loan = loan;
    this.connection =
        (C)
            switch (lease.get().connection()) {
              case GuardedClusterConnection<?, ?> cluster ->
                  new LentClusterConnection<>(cluster, loan);
              case StatefulRedisMasterReplicaConnection<?, ?> nodes ->
                  new LentPrimaryReplicaConnection<>(nodes, loan);
              case StatefulConnection<?, ?> one ->
                  new LentConnection<>((StatefulRedisConnection<?, ?>) one, loan);
            };
  }

  @Override
  public C get() {
    if (loan.hasEnded()) {
      throw new IllegalStateException("The lease has ended");
    }
    return connection;
  }

  @Override
  public void touch() {
    lease.touch();
  }

  @Override
  public void holdIndefinitely() {
    lease.holdIndefinitely();
  }

  @Override
  public void blockFor(Duration limit) {
    lease.blockFor(limit);
  }

  @Override
  public void invalidate() {
    loan.invalidate();
  }

  @Override
  public void close() {
    var _ = loan.end();
  }
}
