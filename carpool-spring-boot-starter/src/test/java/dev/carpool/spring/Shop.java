package dev.carpool.spring;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.data.annotation.Id;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisHash;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.index.Indexed;
import org.springframework.data.redis.repository.configuration.EnableRedisRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.session.data.redis.config.annotation.web.http.EnableRedisHttpSession;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** An application that uses Redis in every way, and knows nothing of Carpool. */
@EnableAutoConfiguration
@EnableCaching
@EnableRedisHttpSession
@EnableRedisRepositories(considerNestedRepositories = true)
class Shop {
  @RedisHash("people")
  record Person(@Id String id, @Indexed String city) {}

  interface People extends CrudRepository<Person, String> {
    List<Person> findByCity(String city);
  }

  static class Service {
    private final AtomicInteger calls = new AtomicInteger();
    private final StringRedisTemplate transactional;

    Service(RedisConnectionFactory factory) {
      transactional = new StringRedisTemplate(factory);
      transactional.setEnableTransactionSupport(true);
    }

    @Cacheable("numbers")
    public int cached(String key) {
      return calls.incrementAndGet();
    }

    @Transactional
    public void write(String key, boolean fail) {
      transactional.opsForValue().set(key, "x");
      if (fail) {
        throw new IllegalStateException("roll back");
      }
    }
  }

  /** Spring Data Redis has no manager of its own; it joins whichever the application has. */
  static class NoResourceTransactions extends AbstractPlatformTransactionManager {
    @Override
    protected Object doGetTransaction() {
      return new Object();
    }

    @Override
    protected void doBegin(Object transaction, TransactionDefinition definition) {}

    @Override
    protected void doCommit(DefaultTransactionStatus status) {}

    @Override
    protected void doRollback(DefaultTransactionStatus status) {}
  }

  @Bean
  Service service(RedisConnectionFactory factory) {
    return new Service(factory);
  }

  @Bean
  PlatformTransactionManager transactions() {
    return new NoResourceTransactions();
  }
}
