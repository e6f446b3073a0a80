package dev.carpool.redis.spi;

import java.util.List;
import java.util.concurrent.CompletionStage;

/**
 * A connection to one server for Carpool's own questions. No pool counts it, and it never
 * reconnects. It is asked one question at a time, and no method blocks.
 */
public interface ControlConnection extends AutoCloseable {
  /** Opens control connections to one server, with the user's credentials and TLS. */
  @FunctionalInterface
  interface Connector {
    /** Starts to connect. The stage fails if the connect or the driver's handshake does. */
    CompletionStage<ControlConnection> connect();
  }

  /**
   * Sends a command, given as its name and arguments. An error reply is a {@link Reply}: the stage
   * fails only if the connection is lost, or the server stays silent for some seconds.
   */
  CompletionStage<Reply> ask(List<byte[]> command);

  /** Closes the connection, which ends an open question. */
  @Override
  void close();
}
