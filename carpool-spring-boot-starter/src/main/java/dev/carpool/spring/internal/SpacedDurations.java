package dev.carpool.spring.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.StringUtils;

/** Lets Carpool's durations have spaces, such as the unseen one at the end of a line. */
final class SpacedDurations extends AbstractBindHandler {
  private static final ConfigurationPropertyName CARPOOL = ConfigurationPropertyName.of("carpool");

  SpacedDurations(BindHandler parent) {
    super(parent);
  }

  @Override
  public @Nullable Object onFailure(
      ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error)
      throws Exception {
    ConfigurationProperty property = context.getConfigurationProperty();
    if (CARPOOL.isParentOf(name)
        && property != null
        && target.getType().toClass() == Duration.class) {
      String text = StringUtils.trimAllWhitespace(property.getValue().toString());
      return onSuccess(name, target, context, DurationStyle.detectAndParse(text));
    }
    return super.onFailure(name, target, context, error);
  }
}
