package dev.carpool.spring.internal;

import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Reads {@code carpool.enabled} as any Boolean property is read. Boot's own condition compares
 * text, so "yes" or a typing error would turn Carpool off without a word.
 */
final class OnCarpoolEnabled implements Condition {
  @Override
  public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
    return Binder.get(context.getEnvironment())
        .bind("carpool.enabled", Boolean.class)
        .orElseGet(() -> true);
  }
}
