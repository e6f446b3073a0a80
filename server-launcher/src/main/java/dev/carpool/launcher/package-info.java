/** Starts throwaway Redis servers on loopback, and always stops them. */
@NullMarked
package dev.carpool.launcher;

import org.jspecify.annotations.NullMarked;
