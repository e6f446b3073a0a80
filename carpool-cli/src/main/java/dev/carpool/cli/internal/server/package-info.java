/** Reaching the user's server, and saying why that failed. */
@NullMarked
package dev.carpool.cli.internal.server;

import org.jspecify.annotations.NullMarked;
