/** Carpool for Lettuce. Start at {@link dev.carpool.lettuce.LettuceCarpool}. */
@NullMarked
package dev.carpool.lettuce;

import org.jspecify.annotations.NullMarked;
