package dev.carpool.comparison.app;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.PatternTopic;
import org.springframework.data.redis.listener.Topic;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.session.data.redis.RedisIndexedSessionRepository;
import org.springframework.session.events.SessionExpiredEvent;

/** Spring Session's indexed repository, wired as its web configuration wires it. */
public final class Sessions {
  public static final Duration LIFETIME = Duration.ofSeconds(1);

  private static final String LABEL = "label";

  private final RedisIndexedSessionRepository repository;

  Sessions(
      RedisConnectionFactory factory, String namespace, int database, Consumer<String> expired) {
    var template = new RedisTemplate<String, Object>();
    template.setKeySerializer(RedisSerializer.string());
    template.setHashKeySerializer(RedisSerializer.string());
    template.setConnectionFactory(factory);
    template.afterPropertiesSet();

    repository = new RedisIndexedSessionRepository(template);
    repository.setRedisKeyNamespace(namespace);
    repository.setDatabase(database);
    repository.setDefaultMaxInactiveInterval(LIFETIME);
    repository.setApplicationEventPublisher(event -> {
      if (event instanceof SessionExpiredEvent expiry) {
        expired.accept(expiry.getSession().getAttribute(LABEL));
      }
    });
  }

  MessageListener listener() {
    return repository;
  }

  List<Topic> topics() {
    return List.of(
        ChannelTopic.of(repository.getSessionDeletedChannel()),
        ChannelTopic.of(repository.getSessionExpiredChannel()),
        PatternTopic.of(repository.getSessionCreatedChannelPrefix() + "*"));
  }

  /** Saves a new session, which expires after {@link #LIFETIME}. */
  public void create(String label) {
    var session = repository.createSession();
    session.setAttribute(LABEL, label);
    repository.save(session);
  }
}
