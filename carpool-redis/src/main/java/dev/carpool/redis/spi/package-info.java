/** What a driver's adapter supplies to the rules. */
@NullMarked
package dev.carpool.redis.spi;

import org.jspecify.annotations.NullMarked;
