package dev.carpool.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The commands that are known by name. The server has no flag for connection state, so sharing goes
 * by this allow-list, which a test holds against the server's COMMAND.
 */
final class CommandTable {
  /** A command's name in upper case, and its trait unless the arguments say otherwise. */
  static final class Entry {
    final String name;
    final CommandTrait trait;
    private final byte[] bytes;

    private Entry(String name, CommandTrait trait) {
      this.name = name;
      this.trait = trait;
      this.bytes = name.getBytes(US_ASCII);
    }
  }

  // Open addressing on the raw bytes: a look-up is on every command's path and allocates nothing.
  private static final int MASK = 1023;
  private static final @Nullable Entry[] SLOTS = new Entry[MASK + 1];

  static {
    add(
        CommandTrait.READ,
        """
        ARCOUNT ARGET ARGETRANGE ARGREP ARINFO ARLASTITEMS ARLEN ARMGET ARNEXT AROP ARSCAN
        BITCOUNT BITFIELD_RO BITPOS CLUSTERSCAN DBSIZE DIGEST DUMP ECHO EVALSHA_RO EVAL_RO EXISTS
        EXPIRETIME FCALL_RO GEODIST GEOHASH GEOPOS GEORADIUSBYMEMBER_RO GEORADIUS_RO GEOSEARCH GET
        GETBIT GETRANGE HEXISTS HEXPIRETIME HGET HGETALL HKEYS HLEN HMGET HPEXPIRETIME HPTTL
        HRANDFIELD HSCAN HSTRLEN HTTL HVALS KEYS LCS LINDEX LLEN LOLWUT LPOS LRANGE MGET OBJECT
        PEXPIRETIME PFCOUNT PING PTTL RANDOMKEY SCAN SCARD SDIFF SDIFFCARD SINTER SINTERCARD
        SISMEMBER SMEMBERS SMISMEMBER SORT_RO SRANDMEMBER SSCAN STRLEN SUBSTR SUNION SUNIONCARD
        TIME TOUCH TTL TYPE VCARD VDIM VEMB VGETATTR VINFO VISMEMBER VLINKS VRANDMEMBER VRANGE
        VSIM XINFO XLEN XPENDING XRANGE XREAD XREVRANGE ZCARD ZCOUNT ZDIFF ZINTER ZINTERCARD
        ZLEXCOUNT ZMSCORE ZRANDMEMBER ZRANGE ZRANGEBYLEX ZRANGEBYSCORE ZRANK ZREVRANGE
        ZREVRANGEBYLEX ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE ZUNION
        """);
    add(
        CommandTrait.WRITE,
        """
        APPEND ARDEL ARDELRANGE ARINSERT ARMSET ARRING ARSEEK ARSET BITFIELD BITOP COPY DECR
        DECRBY DEL DELEX DELIFEQ EXPIRE EXPIREAT GEOADD GEORADIUS GEORADIUSBYMEMBER GEOSEARCHSTORE
        GETDEL GETEX GETSET HDEL HEXPIRE HEXPIREAT HGETDEL HGETEX HINCRBY HINCRBYFLOAT HMSET
        HPERSIST HPEXPIRE HPEXPIREAT HSET HSETEX HSETNX INCR INCRBY INCRBYFLOAT INCREX LINSERT
        LMOVE LMOVEM LMPOP LPOP LPUSH LPUSHX LREM LSET LTRIM MOVE MSET MSETEX MSETNX PERSIST
        PEXPIRE PEXPIREAT PFADD PFMERGE PSETEX RENAME RENAMENX RESTORE RPOP RPOPLPUSH RPUSH RPUSHX
        SADD SDIFFSTORE SET SETBIT SETEX SETNX SETRANGE SINTERSTORE SMOVE SORT SPOP SREM
        SUNIONSTORE UNLINK VADD VREM VSETATTR XACK XACKDEL XADD XAUTOCLAIM XCFGSET XCLAIM XDEL
        XDELEX XGROUP XIDMPRECORD XNACK XREADGROUP XSETID XTRIM ZADD ZDIFFSTORE ZINCRBY
        ZINTERSTORE ZMPOP ZPOPMAX ZPOPMIN ZRANGESTORE ZREM ZREMRANGEBYLEX ZREMRANGEBYRANK
        ZREMRANGEBYSCORE ZUNIONSTORE
        """);
    add(CommandTrait.MAYBE_WRITE, "EVAL EVALSHA FCALL PUBLISH SPUBLISH");
    add(
        CommandTrait.EXCLUSIVE,
        """
        ACL BGREWRITEAOF BGSAVE CLUSTER COMMAND COMMANDLOG CONFIG FAILOVER FLUSHALL FLUSHDB
        FUNCTION HOTKEYS INFO LASTSAVE LATENCY MEMORY MIGRATE MODULE PFDEBUG PFSELFTEST PUBSUB
        REPLICAOF RESTORE-ASKING ROLE SAVE SCRIPT SENTINEL SHUTDOWN SLAVEOF SLOWLOG SWAPDB
        TRIMSLOTS
        """);
    add(
        CommandTrait.BLOCKING,
        """
        BLMOVE BLMOVEM BLMPOP BLPOP BRPOP BRPOPLPUSH BZMPOP BZPOPMAX BZPOPMIN
        """);
    add(CommandTrait.WAIT, "WAIT WAITAOF");
    add(
        CommandTrait.STICKY,
        """
        AUTH CLIENT DEBUG HELLO HIMPORT QUIT READONLY READWRITE RESET
        """);
    add(
        CommandTrait.SUBSCRIPTION,
        """
        PSUBSCRIBE PUNSUBSCRIBE SSUBSCRIBE SUBSCRIBE SUNSUBSCRIBE UNSUBSCRIBE
        """);
    add(CommandTrait.STREAM, "MONITOR PSYNC REPLCONF SYNC");
    add(CommandTrait.MULTI, "MULTI");
    add(CommandTrait.EXEC, "EXEC");
    add(CommandTrait.DISCARD, "DISCARD");
    add(CommandTrait.WATCH, "WATCH");
    add(CommandTrait.UNWATCH, "UNWATCH");
    add(CommandTrait.SELECT, "SELECT");
    add(CommandTrait.ASKING, "ASKING");
  }

  private CommandTable() {}

  /** Looks a name up in any letter case. */
  static @Nullable Entry find(byte[] name) {
    for (int slot = hash(name); ; slot++) {
      Entry entry = SLOTS[slot & MASK];
      if (entry == null || matches(name, entry.bytes)) {
        return entry;
      }
    }
  }

  private static void add(CommandTrait trait, String names) {
    Pattern.compile("\\s+").splitAsStream(names).forEach(name -> put(new Entry(name, trait)));
  }

  private static void put(Entry entry) {
    int slot = hash(entry.bytes);
    while (SLOTS[slot & MASK] != null) {
      slot++;
    }
    SLOTS[slot & MASK] = entry;
  }

  private static int hash(byte[] name) {
    int hash = 0;
    for (byte b : name) {
      hash = hash * 31 + upper(b);
    }
    return hash;
  }

  private static boolean matches(byte[] name, byte[] upperCase) {
    if (name.length != upperCase.length) {
      return false;
    }
    for (int i = 0; i < name.length; i++) {
      if (upper(name[i]) != upperCase[i]) {
        return false;
      }
    }
    return true;
  }

  private static int upper(byte b) {
    return b >= 'a' && b <= 'z' ? b - ('a' - 'A') : b;
  }
}
