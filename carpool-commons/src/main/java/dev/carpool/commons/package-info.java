/**
 * Commons Pool's types on Carpool's engine. Start at {@link dev.carpool.commons.CommonsCarpool}.
 */
@NullMarked
package dev.carpool.commons;

import org.jspecify.annotations.NullMarked;
