/** Carpool's own questions to a server, on plain Lettuce connections. */
@NullMarked
package dev.carpool.lettuce.internal.control;

import org.jspecify.annotations.NullMarked;
