/** How long a call may take, who enforces that, and how its caller waits. */
@NullMarked
package dev.carpool.lettuce.internal.time;

import org.jspecify.annotations.NullMarked;
