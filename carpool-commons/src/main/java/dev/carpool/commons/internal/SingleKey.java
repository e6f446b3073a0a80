package dev.carpool.commons.internal;

import dev.carpool.CloseReason;
import dev.carpool.Lifecycle;
import java.time.Duration;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.KeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.PooledObjectFactory;

/** The only key of a plain pool, which lets it share the keyed pool's code. */
enum SingleKey {
  KEY;

  record Factory<T>(PooledObjectFactory<T> plain)
      implements KeyedPooledObjectFactory<SingleKey, T> {
    @Override
    public PooledObject<T> makeObject(SingleKey key) throws Exception {
      return plain.makeObject();
    }

    @Override
    public void activateObject(SingleKey key, PooledObject<T> pooled) throws Exception {
      plain.activateObject(pooled);
    }

    @Override
    public boolean validateObject(SingleKey key, PooledObject<T> pooled) {
      return plain.validateObject(pooled);
    }

    @Override
    public void passivateObject(SingleKey key, PooledObject<T> pooled) throws Exception {
      plain.passivateObject(pooled);
    }

    @Override
    public void destroyObject(SingleKey key, PooledObject<T> pooled) throws Exception {
      plain.destroyObject(pooled);
    }

    @Override
    public void destroyObject(SingleKey key, PooledObject<T> pooled, DestroyMode mode)
        throws Exception {
      plain.destroyObject(pooled, mode);
    }
  }

  record PlainLifecycle<T>(FactoryLifecycle<SingleKey, T> keyed)
      implements Lifecycle<Member<SingleKey, T>> {
    @Override
    public boolean hasOwnTimeouts() {
      return keyed.hasOwnTimeouts();
    }

    @Override
    public boolean runsOnCaller() {
      return keyed.runsOnCaller();
    }

    @Override
    public Member<SingleKey, T> create() throws Exception {
      return keyed.create(KEY);
    }

    @Override
    public void activate(Member<SingleKey, T> member) throws Exception {
      keyed.activate(KEY, member);
    }

    @Override
    public boolean validate(Member<SingleKey, T> member) throws Exception {
      return keyed.validate(KEY, member);
    }

    @Override
    public void passivate(Member<SingleKey, T> member) throws Exception {
      keyed.passivate(KEY, member);
    }

    @Override
    public boolean wasUsedWithin(Member<SingleKey, T> member, Duration period) {
      return keyed.wasUsedWithin(KEY, member, period);
    }

    @Override
    public void destroy(Member<SingleKey, T> member, CloseReason reason) throws Exception {
      keyed.destroy(KEY, member, reason);
    }
  }
}
