/** Numbers and durations as people type them. */
@NullMarked
package dev.carpool.cli.internal.input;

import org.jspecify.annotations.NullMarked;
