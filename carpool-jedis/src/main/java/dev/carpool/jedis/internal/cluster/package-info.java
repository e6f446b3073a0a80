/** Keeps the slot map of a cluster, and takes each command to the node that serves it. */
@NullMarked
package dev.carpool.jedis.internal.cluster;

import org.jspecify.annotations.NullMarked;
