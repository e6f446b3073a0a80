package dev.carpool.internal;

import dev.carpool.Lease;
import java.time.Duration;

/** A lease is its ticket: it has ended once the entry's state word has moved on. */
final class Loan<T> implements Lease<T> {
  private final Lender<T> lender;
  private final Entry<T> entry;
  private final long ticket;

  Loan(Lender<T> lender, Entry<T> entry) {
    this.lender = lender;
    this.entry = entry;
    this.ticket = entry.loanTicket();
  }

  @Override
  public T get() {
    if (entry.ticket() != ticket) {
      throw new IllegalStateException("The lease has ended");
    }
    return entry.object;
  }

  @Override
  public void touch() {
    if (entry.ticket() == ticket) {
      lender.touch(entry);
    }
  }

  @Override
  public void holdIndefinitely() {
    entry.flag(ticket, Entry.INDEFINITE);
  }

  @Override
  public void blockFor(Duration time) {
    lender.blockFor(entry, ticket, time);
  }

  @Override
  public long nanoTime() {
    return lender.now();
  }

  @Override
  public void invalidate() {
    lender.invalidate(entry, ticket);
  }

  @Override
  public void close() {
    lender.giveBack(entry, ticket);
  }
}
