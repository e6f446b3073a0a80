/** Workloads, and the loop that times them. */
@NullMarked
package dev.carpool.bench.load;

import org.jspecify.annotations.NullMarked;
