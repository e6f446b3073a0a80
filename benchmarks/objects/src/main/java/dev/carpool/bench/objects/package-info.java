/** Times borrow and return, with no I/O, in Carpool and its peers. */
@NullMarked
package dev.carpool.bench.objects;

import org.jspecify.annotations.NullMarked;
