"""DuckDB's way to the output of an example job: duckdb_peer.py EXAMPLE INPUT_FILE OUTPUT_FILE

Prints the wall and CPU seconds of the query alone, so that Python's start is not held against DuckDB.
"""

import os
import sys
import time

import duckdb


def table(columns: dict[str, str], delimiter: str) -> str:
    options = "header = false, quote = '', escape = '', auto_detect = false"
    return f"read_csv($input, columns = {columns}, delim = '{delimiter}', {options})"


LINES = table({"line": "VARCHAR"}, "\t")
PAIRS = table({"key": "VARCHAR", "value": "BIGINT"}, " ")
INTEGERS = table({"value": "BIGINT"}, " ")
PLAIN_TEXT = "FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE ''"

# Each is the fastest of the forms tried; string_agg with ORDER BY, for one, takes three times as long.
QUERIES = {
    "terasort": f"SELECT line FROM {LINES} ORDER BY left(line, 10)",
    "wordcount": f"""SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM {LINES})
                     GROUP BY word ORDER BY word""",
    "secondarysort": f"""SELECT key, list_aggr(list_sort(list(value)), 'string_agg', ',') FROM {PAIRS}
                         GROUP BY key ORDER BY key""",
    "sort": f"SELECT row_number() OVER (ORDER BY value) AS rank, value FROM {INTEGERS} ORDER BY rank",
}


def main(example: str, source: str, target: str) -> None:
    settings = {"threads": str(len(os.sched_getaffinity(0))), "temp_directory": target + ".spill"}
    connection = duckdb.connect(config={**settings})
    connection.execute("SET enable_progress_bar = false")
    wall, cpu = time.perf_counter(), time.process_time()
    connection.execute(
        f"COPY ({QUERIES[example]}) TO $output ({PLAIN_TEXT})",
        {"input": source, "output": target},
    )
    print(time.perf_counter() - wall, time.process_time() - cpu)


if __name__ == "__main__":
    main(*sys.argv[1:])
