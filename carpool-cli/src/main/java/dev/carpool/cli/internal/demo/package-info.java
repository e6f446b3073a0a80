/** {@code carpool demo}. */
@NullMarked
package dev.carpool.cli.internal.demo;

import org.jspecify.annotations.NullMarked;
