/** Who the primary is, the pause of writes in a failover, and which cluster a node is in. */
@NullMarked
package dev.carpool.redis.topology;

import org.jspecify.annotations.NullMarked;
