/** The top-level command, and how failures become one line. */
@NullMarked
package dev.carpool.cli.internal;

import org.jspecify.annotations.NullMarked;
