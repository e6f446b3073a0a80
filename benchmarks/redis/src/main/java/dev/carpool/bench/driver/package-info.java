/** Each client library behind one interface. */
@NullMarked
package dev.carpool.bench.driver;

import org.jspecify.annotations.NullMarked;
