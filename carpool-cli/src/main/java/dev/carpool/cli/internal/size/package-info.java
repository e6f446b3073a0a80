/** {@code carpool size}. */
@NullMarked
package dev.carpool.cli.internal.size;

import org.jspecify.annotations.NullMarked;
