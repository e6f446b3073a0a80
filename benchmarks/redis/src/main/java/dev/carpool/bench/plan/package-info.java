/** What is measured, who takes part, and the targets. */
@NullMarked
package dev.carpool.bench.plan;

import org.jspecify.annotations.NullMarked;
