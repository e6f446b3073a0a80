package dev.carpool.examples.visits;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Counts visits in Redis. Nothing here mentions Carpool: it comes from the pom alone. */
@SpringBootApplication
@RestController
public class VisitsApplication {
  private final StringRedisTemplate redis;

  VisitsApplication(StringRedisTemplate redis) {
    this.redis = redis;
  }

  /** Starts the application. */
  public static void main(String[] args) {
    SpringApplication.run(VisitsApplication.class, args);
  }

  @PostMapping("/visits/{page}")
  Long visit(@PathVariable String page) {
    return redis.opsForHash().increment("visits", page, 1);
  }
}
