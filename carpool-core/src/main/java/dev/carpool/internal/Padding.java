package dev.carpool.internal;

/**
 * A cache line ahead of a subclass's fields, so that neighbours in memory do not slow each other.
 */
abstract class Padding {
  int p0;
  long p1;
  long p2;
  long p3;
  long p4;
  long p5;
  long p6;
  long p7;
}
