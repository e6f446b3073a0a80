/** The {@code carpool} command. */
@NullMarked
package dev.carpool.cli;

import org.jspecify.annotations.NullMarked;
