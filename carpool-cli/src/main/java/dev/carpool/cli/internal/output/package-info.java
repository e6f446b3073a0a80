/** Reports as text or JSON. */
@NullMarked
package dev.carpool.cli.internal.output;

import org.jspecify.annotations.NullMarked;
