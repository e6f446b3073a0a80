/** Processes: servers, one JVM per contender, and the order of their turns. */
@NullMarked
package dev.carpool.bench.run;

import org.jspecify.annotations.NullMarked;
