/** A command from its dispatch to its one end, alone or in a transaction. */
@NullMarked
package dev.carpool.lettuce.internal.call;

import org.jspecify.annotations.NullMarked;
