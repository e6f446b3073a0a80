/** The engine. Not API. Read {@code Entry}, {@code Stock} and {@code Lender} first. */
@NullMarked
package dev.carpool.internal;

import org.jspecify.annotations.NullMarked;
