/** What counts as evidence against a socket. */
@NullMarked
package dev.carpool.redis.health;

import org.jspecify.annotations.NullMarked;
