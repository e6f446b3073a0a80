/** {@code carpool doctor}. */
@NullMarked
package dev.carpool.cli.internal.doctor;

import org.jspecify.annotations.NullMarked;
