/** Which commands may share a connection, and what WAIT must cover when they do. */
@NullMarked
package dev.carpool.redis.flow;

import org.jspecify.annotations.NullMarked;
