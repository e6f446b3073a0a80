package dev.carpool.jedis.internal.facade;

import java.util.AbstractSet;
import java.util.Iterator;
import java.util.Set;
import redis.clients.jedis.HostAndPort;

/**
 * Sentinels that are gone after one pass. Jedis's Sentinel classes go over them twice as they are
 * built: to ask for the primary, which cannot be left out, and to start listeners, which can.
 */
final class SeenOnce extends AbstractSet<HostAndPort> {
  private Set<HostAndPort> rest;

  SeenOnce(Set<HostAndPort> sentinels) {
    this.rest = sentinels;
  }

  @Override
  public Iterator<HostAndPort> iterator() {
    Iterator<HostAndPort> pass = rest.iterator();
    rest = Set.of();
    return pass;
  }

  @Override
  public int size() {
    return rest.size();
  }
}
