"""Replay's error on six job shapes that played no part in its development.

Making their event logs takes a few minutes, Java and `pip install pyspark==3.5.4`. Set BENCH_SHAPE_LOGS to a folder to
keep the logs; those already in it are scored without Spark.
"""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from cost_core.sources.event_logs import read_logs
from cost_core.whatif.runtime.replay import Replay
from tests.benchmarks.harness import Result, scratch

WORK = "Replay, shapes not used in development"
SLOTS = (3, 6, 12, 24)
SETTINGS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.eventLog.enabled": "true",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.shuffle.partitions": "10",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


def sleeping(rows, ms):
    """Each row sleeps for `ms`, a number or an SQL expression."""
    from pyspark.sql.functions import expr

    return rows.withColumn("s", expr(f"java_method('java.lang.Thread', 'sleep', cast({ms} as bigint))"))


def tasks(spark, count, ms):
    return sleeping(spark.range(0, count, 1, count), ms)


def execute(rows):
    rows.write.format("noop").mode("overwrite").save()


def lognormal(spark):
    execute(tasks(spark, 70, "250 * exp(0.8 * randn(3))"))


def diamond(spark):
    joined = tasks(spark, 30, 300).join(tasks(spark, 5, 1300).withColumnRenamed("s", "t"), "id", "left")
    # Naming both columns keeps Spark from pruning the sleeps before the join.
    execute(sleeping(joined.repartition(14, "id"), "200 + 0 * length(concat(s, coalesce(t, '')))"))


def pool(spark):
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda count: execute(tasks(spark, count, 300)), [20, 3, 9, 14, 2, 18, 6]))
    time.sleep(0.5)
    execute(tasks(spark, 10, 200))


def chains(spark):
    def short_jobs():
        for _ in range(4):
            execute(tasks(spark, 7, 300))
            time.sleep(0.3)

    with ThreadPoolExecutor(1) as thread:
        beside = thread.submit(short_jobs)
        execute(tasks(spark, 40, 400))
        beside.result()


def mixed(spark):
    execute(sleeping(spark.range(120), 100))  # a partition for each slot
    time.sleep(1)
    execute(tasks(spark, 12, 500))


def iterative(spark):
    for _ in range(8):
        execute(tasks(spark, 18, "120 + 10 * id % 7"))
        time.sleep(0.2)


SHAPES = (lognormal, diamond, pool, chains, mixed, iterative)


def run(sizes):
    with scratch() as temporary:
        root = Path(os.environ.get("BENCH_SHAPE_LOGS", temporary)).resolve()
        folders = {(shape, slots): root / shape.__name__ / str(slots) for shape in SHAPES for slots in SLOTS}
        if missing := [key for key, folder in folders.items() if not finished_logs(folder)]:
            if not find_spec("pyspark"):
                yield Result(WORK, "not run: install pyspark, or set BENCH_SHAPE_LOGS to its logs")
                return
            for shape in SHAPES:
                record(shape, max(SLOTS), Path(temporary, "warm-up"))
            for key in missing:
                record(*key, folders[key])
        yield score({key: Replay(*read_logs(finished_logs(folder)[0])) for key, folder in folders.items()})


def finished_logs(folder):
    return sorted(folder.glob("local-*[0-9]"))


def record(shape, slots, folder):
    from pyspark.sql import SparkSession

    folder.mkdir(parents=True, exist_ok=True)
    builder = SparkSession.builder.master(f"local[{slots}]").appName(shape.__name__)
    with builder.config(map=SETTINGS | {"spark.eventLog.dir": str(folder)}).getOrCreate() as spark:
        shape(spark)


def score(replays):
    """Each size's log predicts every other size."""
    errors, held = [], []
    for shape, (source, target) in itertools.product(SHAPES, itertools.permutations(SLOTS, 2)):
        guess, actual = replays[shape, source].predict(target), replays[shape, target].log.span_ms / 1000
        errors.append(abs(guess.seconds / actual - 1))
        held.append(guess.low_seconds <= actual <= guess.high_seconds)
    measured = f"{np.mean(errors):.1%} over {len(errors)} predictions; range holds {np.mean(held):.0%}"
    return Result(f"{WORK}: error", measured, "7% or less", bool(np.mean(errors) <= 0.07))
