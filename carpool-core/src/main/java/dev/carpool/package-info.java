/** A pool for any object. Start at {@link dev.carpool.Carpool}. */
@NullMarked
package dev.carpool;

import org.jspecify.annotations.NullMarked;
