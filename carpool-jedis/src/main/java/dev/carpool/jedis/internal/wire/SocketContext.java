package dev.carpool.jedis.internal.wire;

import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.redis.health.ServerProbe;
import dev.carpool.redis.health.ServerSilence;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * What one dialer's sockets share.
 *
 * @param silence hears of their replies and timeouts
 * @param probe finds evidence against a silent one; null for Carpool's own, whose waits are short
 * @param longestStep bounds the user's timeouts for a connect and for each reply of a handshake
 */
public record SocketContext(
    Watchdog watchdog,
    Executor workers,
    ServerSilence silence,
    @Nullable ServerProbe probe,
    long longestStep) {}
