/** One socket: connecting, and sending and reading commands within deadlines. */
@NullMarked
package dev.carpool.jedis.internal.wire;

import org.jspecify.annotations.NullMarked;
