"""Sells 100 items to 160 buyers on 8 threads with redis-py's WATCH loop, and prints what was sold and is left."""

import sys
from concurrent.futures import ThreadPoolExecutor

import redis

client = redis.Redis(host="127.0.0.1", port=int(sys.argv[1]))


def buy(_buyer):
    with client.pipeline() as pipe:
        while True:
            try:
                pipe.watch("stock")
                if int(pipe.get("stock")) < 1:
                    return 0
                pipe.multi()
                pipe.decr("stock")
                pipe.execute()
                return 1
            except redis.WatchError:
                continue


client.set("stock", 100)
with ThreadPoolExecutor(8) as pool:
    print(sum(pool.map(buy, range(160))), int(client.get("stock")))
