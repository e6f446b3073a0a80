/** Micrometer meters for pools. Start at {@link dev.carpool.micrometer.CarpoolMetrics}. */
@NullMarked
package dev.carpool.micrometer;

import org.jspecify.annotations.NullMarked;
