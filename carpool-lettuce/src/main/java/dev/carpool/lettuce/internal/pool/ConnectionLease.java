package dev.carpool.lettuce.internal.pool;

import dev.carpool.Lease;
import dev.carpool.lettuce.internal.client.GuardedClusterConnection;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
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
    StatefulConnection<?, ?> pooled = lease.get().connection();
    this.connection =
        pooled instanceof GuardedClusterConnection<?, ?> cluster
            ? (C) new LentClusterConnection<>(cluster, loan)
            : (C) new LentConnection<>((StatefulRedisConnection<?, ?>) pooled, loan);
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
