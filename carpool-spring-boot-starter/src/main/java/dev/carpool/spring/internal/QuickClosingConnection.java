package dev.carpool.spring.internal;

import org.springframework.data.redis.connection.jedis.JedisConnection;
import redis.clients.jedis.UnifiedJedis;

/**
 * Spring's connection over a Jedis client. Spring's own close learns that no transaction is open by
 * throwing and catching an exception, whose stack trace costs more than a shared command does.
 */
public final class QuickClosingConnection extends JedisConnection {
  private boolean closed;

  public QuickClosingConnection(UnifiedJedis client) {
    super(client);
  }

  @Override
  protected void doClose() {
    if (getPipeline() != null || getTransaction() != null) {
      super.doClose();
    }
    closed = true;
  }

  @Override
  public boolean isClosed() {
    return closed;
  }
}
