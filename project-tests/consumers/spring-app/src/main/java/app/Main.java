package app;

import dev.carpool.Carpools;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Writes a key through Spring's template, and prints what it reads back if Carpool carried it. */
@SpringBootApplication
public class Main {
  public static void main(String[] args) {
    try (var context = SpringApplication.run(Main.class, "--spring.data.redis.url=" + args[0])) {
      var values = context.getBean(StringRedisTemplate.class).opsForValue();
      values.set("greeting", "hello from spring-app");
      System.out.println(Carpools.open().isEmpty() ? "no Carpool" : values.get("greeting"));
    }
  }
}
