/** The pool for one server: shared exchanges, pinned sockets and their health. */
@NullMarked
package dev.carpool.jedis.internal.node;

import org.jspecify.annotations.NullMarked;
