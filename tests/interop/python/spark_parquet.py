"""Usage: spark_parquet.py FOLDER SCRATCH. Writes, changes and reads a partitioned table with Spark."""

import sys

from pyspark.sql import SparkSession

folder, scratch = sys.argv[1:]
table = f"{folder}/table"
settings = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.local.dir": scratch,
    "spark.sql.warehouse.dir": f"{folder}/warehouse",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.sources.partitionOverwriteMode": "dynamic",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.dir": f"{folder}/events",
}
spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def write(first: int, end: int, day: str, mode: str) -> None:
    rows = spark.range(first, end, numPartitions=2).selectExpr("id", "hex(id) AS text", f"{day} AS day")
    rows.write.partitionBy("day").mode(mode).parquet(table)


write(0, 30_000, day="id % 3", mode="errorifexists")
write(30_000, 31_000, day="3", mode="append")
write(40_000, 40_010, day="1", mode="overwrite")  # Replaces that day alone.

expected = [(number, number % 3) for number in range(30_000) if number % 3 != 1]
expected += [(number, 3) for number in range(30_000, 31_000)]
expected += [(number, 1) for number in range(40_000, 40_010)]
everything = spark.read.parquet(table)
assert sorted(map(tuple, everything.collect())) == [(number, f"{number:X}", day) for number, day in expected]
assert everything.where("day = 3").count() == 1000
spark.stop()
