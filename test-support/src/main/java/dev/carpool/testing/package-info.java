/** Real servers, faults, certificates and threads for tests and benchmarks. */
@NullMarked
package dev.carpool.testing;

import org.jspecify.annotations.NullMarked;
