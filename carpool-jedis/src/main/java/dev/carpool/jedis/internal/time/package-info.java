/** Deadlines, and the one thread that enforces them. */
@NullMarked
package dev.carpool.jedis.internal.time;

import org.jspecify.annotations.NullMarked;
