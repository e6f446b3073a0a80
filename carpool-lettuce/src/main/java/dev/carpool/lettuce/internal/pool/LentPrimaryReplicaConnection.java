package dev.carpool.lettuce.internal.pool;

import io.lettuce.core.ReadFrom;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;

/** What the borrower of a primary/replica connection holds. */
final class LentPrimaryReplicaConnection<K, V> extends LentConnection<K, V>
    implements StatefulRedisMasterReplicaConnection<K, V> {
  private final StatefulRedisMasterReplicaConnection<K, V> pooled;

  LentPrimaryReplicaConnection(StatefulRedisMasterReplicaConnection<K, V> pooled, Loan loan) {
    super(pooled, loan);
    this.pooled = pooled;
  }

  @Override
  public void setReadFrom(ReadFrom readFrom) {
    ReadFrom before = pooled.getReadFrom();
    loan()
        .change(
            ReadFrom.class, () -> pooled.setReadFrom(readFrom), () -> pooled.setReadFrom(before));
  }

  @Override
  public ReadFrom getReadFrom() {
    return pooled.getReadFrom();
  }
}
