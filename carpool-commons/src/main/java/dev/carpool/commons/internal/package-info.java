/** The translation of Commons Pool's settings and calls. Not API. */
@NullMarked
package dev.carpool.commons.internal;

import org.jspecify.annotations.NullMarked;
