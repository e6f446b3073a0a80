/** Spring Data Redis connection factories on Carpool. Spring Boot gets them by itself. */
@NullMarked
package dev.carpool.spring;

import org.jspecify.annotations.NullMarked;
