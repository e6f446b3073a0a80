package dev.carpool.jedis.internal.node;

import dev.carpool.redis.topology.Address;
import java.util.Collection;
import java.util.List;
import redis.clients.jedis.HostAndPort;

/** Translates between Jedis's addresses and the runtime's. */
public final class Addresses {
  private Addresses() {}

  public static Address of(HostAndPort address) {
    return new Address(address.getHost(), address.getPort());
  }

  public static List<Address> of(Collection<HostAndPort> addresses) {
    return addresses.stream().map(Addresses::of).toList();
  }

  public static HostAndPort toJedis(Address address) {
    return new HostAndPort(address.host(), address.port());
  }
}
