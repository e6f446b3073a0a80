/**
 * Not API. Lettuce still connects, reconnects, routes and decodes; this package stands at three
 * points on a command's way.
 *
 * <ol>
 *   <li>The connection ({@code GuardedConnection}) makes the command a {@code Call}, with a
 *       deadline.
 *   <li>The {@code Outbox} of one server queues it, within limits, until a socket is fit for it.
 *   <li>The {@code SocketGuard} sends it at most once, and its {@code Watchdog} closes a socket
 *       that has gone silent, whereupon Lettuce opens another behind the same connection.
 * </ol>
 */
@NullMarked
package dev.carpool.lettuce.internal;

import org.jspecify.annotations.NullMarked;
