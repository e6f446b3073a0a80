/** Not API: the auto-configuration, and the factories' helpers. */
@NullMarked
package dev.carpool.spring.internal;

import org.jspecify.annotations.NullMarked;
