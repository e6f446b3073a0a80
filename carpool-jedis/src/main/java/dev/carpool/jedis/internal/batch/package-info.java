/** The line in which commands wait, and the drivers that carry them in batches. */
@NullMarked
package dev.carpool.jedis.internal.batch;

import org.jspecify.annotations.NullMarked;
