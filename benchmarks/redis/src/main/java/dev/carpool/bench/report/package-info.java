/** Results as JSON, Markdown and SVG. */
@NullMarked
package dev.carpool.bench.report;

import org.jspecify.annotations.NullMarked;
