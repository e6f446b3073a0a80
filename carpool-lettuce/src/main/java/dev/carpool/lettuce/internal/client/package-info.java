/** Lettuce's clients and connections with the guards put in, and what they share. */
@NullMarked
package dev.carpool.lettuce.internal.client;

import org.jspecify.annotations.NullMarked;
