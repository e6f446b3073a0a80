/** Jedis pools and clients on Carpool. Start at {@link dev.carpool.jedis.JedisCarpool}. */
@NullMarked
package dev.carpool.jedis;

import org.jspecify.annotations.NullMarked;
