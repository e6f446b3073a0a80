/** An example of pooling something other than Redis connections. */
@NullMarked
package dev.carpool.examples.ftp;

import org.jspecify.annotations.NullMarked;
