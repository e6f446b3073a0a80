/** An example application. */
@NullMarked
package dev.carpool.examples.visits;

import org.jspecify.annotations.NullMarked;
