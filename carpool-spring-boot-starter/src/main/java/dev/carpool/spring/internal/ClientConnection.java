package dev.carpool.spring.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisServerCommands;
import org.springframework.data.redis.connection.jedis.JedisConnection;
import org.springframework.util.ReflectionUtils;
import redis.clients.jedis.UnifiedJedis;

/** Spring's connection over a Jedis client, on which each command is a borrow of its own. */
public final class ClientConnection extends JedisConnection {
  private boolean closed;
  private @Nullable String name;

  public ClientConnection(UnifiedJedis client) {
    super(client);
  }

  /** No socket keeps a name beyond its borrow, so the name that was set last is kept here. */
  @Override
  public RedisServerCommands serverCommands() {
    RedisServerCommands springs = super.serverCommands();
    return (RedisServerCommands)
        Proxy.newProxyInstance(
            RedisServerCommands.class.getClassLoader(),
            new Class<?>[] {RedisServerCommands.class},
            (_, method, arguments) -> call(springs, method, arguments));
  }

  private @Nullable Object call(RedisServerCommands springs, Method method, Object[] arguments) {
    boolean deferred = isPipelined() || isQueueing();
    if (method.getName().equals("getClientName") && name != null && !deferred) {
      return name.isEmpty() ? null : name;
    }
    Object result = ReflectionUtils.invokeMethod(method, springs, arguments);
    if (method.getName().equals("setClientName") && !deferred) {
      name = new String((byte[]) arguments[0], UTF_8);
    }
    return result;
  }

  /**
   * Spring's own close learns that no transaction is open by throwing and catching an exception,
   * whose stack trace costs more than a shared command does.
   */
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
