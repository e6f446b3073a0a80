/** Where calls wait, within limits, until a socket is fit for them. */
@NullMarked
package dev.carpool.lettuce.internal.outbox;

import org.jspecify.annotations.NullMarked;
