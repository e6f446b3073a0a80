/** Follows the primary that Sentinels name, and holds writes while they replace it. */
@NullMarked
package dev.carpool.jedis.internal.sentinel;

import org.jspecify.annotations.NullMarked;
