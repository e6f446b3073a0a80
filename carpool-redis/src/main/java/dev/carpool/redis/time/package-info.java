/** Instants, and how long a caller waits. */
@NullMarked
package dev.carpool.redis.time;

import org.jspecify.annotations.NullMarked;
