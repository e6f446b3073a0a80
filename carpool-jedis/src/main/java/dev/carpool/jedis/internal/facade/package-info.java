/** Jedis's own pool and provider types, backed by Carpool. */
@NullMarked
package dev.carpool.jedis.internal.facade;

import org.jspecify.annotations.NullMarked;
