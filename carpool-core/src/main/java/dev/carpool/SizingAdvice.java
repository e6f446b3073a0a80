package dev.carpool;

/**
 * The size that a pool's recent traffic calls for.
 *
 * @param maxTotal the size to set; the present one if there has been no traffic
 * @param load the mean number of objects that the traffic needed
 * @param reason why, in a sentence
 */
public record SizingAdvice(int maxTotal, double load, String reason) {}
