/** Applies the rules for Sentinel and Cluster to the sockets of a Lettuce client. */
@NullMarked
package dev.carpool.lettuce.internal.topology;

import org.jspecify.annotations.NullMarked;
