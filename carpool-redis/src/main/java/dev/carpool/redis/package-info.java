/** What every driver must know of Redis: commands, connection state, error replies and URLs. */
@NullMarked
package dev.carpool.redis;

import org.jspecify.annotations.NullMarked;
