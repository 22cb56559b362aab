"""Two buyers want the last item. Explore one way of buying, such as plain_pipeline:

atomis explore --setup 'python3 shop.py setup' --check 'python3 shop.py check' \
  --actor 'python3 shop.py plain_pipeline' --actor 'python3 shop.py plain_pipeline'
"""
import os
import sys

import redis

db = redis.Redis.from_url(os.environ["REDIS_URL"])


def setup():
    db.set("stock", 1)


def check():
    stock = int(db.get("stock"))
    if stock != 0:
        sys.exit(f"stock is {stock}")


def get_then_decr():
    """Racy: both buyers can read the stock before either lowers it."""
    if int(db.get("stock")) < 1:
        return "sold out"
    db.decr("stock")
    return "bought"


def plain_pipeline():
    """Racy: the write goes out in a pipeline with no MULTI, so the watch guards nothing."""
    with db.pipeline() as watcher:
        watcher.watch("stock")
        if int(watcher.get("stock")) < 1:
            return "sold out"
        db.pipeline(transaction=False).decr("stock").rpush("orders", "order").execute()
        return "bought"


def watch_multi():
    """Mended: MULTI and EXEC go out on the connection that watches, and a conflict is tried again."""
    with db.pipeline() as pipe:
        while True:
            try:
                pipe.watch("stock")
                if int(pipe.get("stock")) < 1:
                    return "sold out"
                pipe.multi()
                pipe.decr("stock").rpush("orders", "order").execute()
                return "bought"
            except redis.WatchError:
                continue


def script():
    """Mended: a script reads and writes in one step."""
    source = "return tonumber(redis.call('GET', KEYS[1])) > 0 and redis.call('DECR', KEYS[1])"
    return "sold out" if db.eval(source, 1, "stock") is None else "bought"


ROLES = {role.__name__: role for role in (setup, check, get_then_decr, plain_pipeline, watch_multi, script)}
print(ROLES[sys.argv[1]]() or "")
