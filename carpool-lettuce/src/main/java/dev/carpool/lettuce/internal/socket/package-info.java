/** The handlers on each socket, which send a call at most once and notice silence. */
@NullMarked
package dev.carpool.lettuce.internal.socket;

import org.jspecify.annotations.NullMarked;
