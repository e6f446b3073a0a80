/** The command line of the Redis benchmarks. */
@NullMarked
package dev.carpool.bench;

import org.jspecify.annotations.NullMarked;
