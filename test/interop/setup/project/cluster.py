import logging
import os
import time

import redis

# It logs each redirect as an error.
logging.disable()
cluster = redis.RedisCluster.from_url(os.environ['REDIS_URL'])
sizes = len(cluster.get_primaries()), len(cluster.get_replicas())
slot = cluster.keyslot('stock')
old = cluster.get_node_from_key('stock')
new = next(node for node in cluster.get_primaries() if node.port != old.port)
source, target = (redis.Redis(node.host, node.port, decode_responses=True) for node in (old, new))
source_id, target_id = (node.execute_command('CLUSTER', 'MYID') for node in (source, target))

counts = [cluster.incr('stock')]
target.execute_command('CLUSTER', 'SETSLOT', slot, 'IMPORTING', source_id)
source.execute_command('CLUSTER', 'SETSLOT', slot, 'MIGRATING', target_id)
source.migrate(new.host, new.port, ['stock'], 0, 20000)
counts.append(cluster.incr('stock'))
target.execute_command('CLUSTER', 'SETSLOT', slot, 'NODE', target_id)
counts.append(cluster.incr('stock'))

heir = redis.Redis(new.host, target.info('replication')['slave0']['port'])
heir.execute_command('CLUSTER', 'FAILOVER')
deadline = time.monotonic() + 20
while heir.role()[0] != b'master' and time.monotonic() < deadline:
    time.sleep(0.01)
counts.append(cluster.incr('stock'))
is_on_heir = heir.get('stock') == b'4'

cluster.expire('stock', 3600)
source.execute_command('ATOMIS', 'CLOCK', 'ADVANCE', 3600001)
print(*sizes, counts, is_on_heir, cluster.exists('stock'))
