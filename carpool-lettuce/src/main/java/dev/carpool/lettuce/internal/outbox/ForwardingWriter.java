package dev.carpool.lettuce.internal.outbox;

import io.lettuce.core.CommandListenerWriter;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.protocol.MaintenanceAwareComponent;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * All that Lettuce expects of a connection's writer beside writing. It tells that writer of
 * maintenance, and looks for the endpoint whose id its events carry through listener writers only,
 * so this is one, without listeners.
 */
abstract class ForwardingWriter extends CommandListenerWriter implements MaintenanceAwareComponent {
  final RedisChannelWriter lettuce;
  private final Maintenance maintenance;

  ForwardingWriter(RedisChannelWriter lettuce, Duration relaxedTimeout) {
    super(lettuce, List.of());
    this.lettuce = lettuce;
    this.maintenance = new Maintenance(relaxedTimeout);
  }

  public Maintenance maintenance() {
    return maintenance;
  }

  @Override
  public void onMigrateStarted(String shards) {
    maintenance.started();
    forward(writer -> writer.onMigrateStarted(shards));
  }

  @Override
  public void onMigrateCompleted(String shards) {
    maintenance.completed();
    forward(writer -> writer.onMigrateCompleted(shards));
  }

  @Override
  public void onFailoverStarted(String shards) {
    maintenance.started();
    forward(writer -> writer.onFailoverStarted(shards));
  }

  @Override
  public void onFailoverCompleted(String shards) {
    maintenance.completed();
    forward(writer -> writer.onFailoverCompleted(shards));
  }

  @Override
  public void onRebindStarted(Duration time, SocketAddress address) {
    maintenance.started();
    forward(writer -> writer.onRebindStarted(time, address));
  }

  @Override
  public void onRebindCompleted() {
    maintenance.completed();
    forward(MaintenanceAwareComponent::onRebindCompleted);
  }

  private void forward(Consumer<MaintenanceAwareComponent> news) {
    if (lettuce instanceof MaintenanceAwareComponent aware) {
      news.accept(aware);
    }
  }
}
