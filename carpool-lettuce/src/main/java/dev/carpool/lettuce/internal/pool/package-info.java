/** Lends connections, follows what each borrower does, and takes them back clean. */
@NullMarked
package dev.carpool.lettuce.internal.pool;

import org.jspecify.annotations.NullMarked;
