/** What a borrower holds: it routes each command to a shared or a pinned socket. */
@NullMarked
package dev.carpool.jedis.internal.handle;

import org.jspecify.annotations.NullMarked;
