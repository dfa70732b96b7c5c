"""Usage: arrow_dataset.py FOLDER. Uses pyarrow's HadoopFileSystem, and leaves FOLDER/moved."""

import sys

import pyarrow
from pyarrow import dataset, fs

folder = sys.argv[1]
hdfs = fs.HadoopFileSystem("default")

table = pyarrow.table({"id": range(30_000), "day": [f"d{number % 3}" for number in range(30_000)]})
layout = {"filesystem": hdfs, "format": "parquet"}
dataset.write_dataset(table, f"{folder}/table", partitioning=["day"], partitioning_flavor="hive", **layout)
assert dataset.dataset(f"{folder}/table", partitioning="hive", **layout).to_table().sort_by("id") == table
listing = hdfs.get_file_info(fs.FileSelector(f"{folder}/table", recursive=True))
assert sorted(entry.base_name for entry in listing if not entry.is_file) == ["day=d0", "day=d1", "day=d2"]
hdfs.delete_dir(f"{folder}/table")
assert hdfs.get_file_info(f"{folder}/table").type == fs.FileType.NotFound

with hdfs.open_output_stream(f"{folder}/file") as stream:
    stream.write(b"written, ")
with hdfs.open_append_stream(f"{folder}/file") as stream:
    stream.write(b"appended")
hdfs.move(f"{folder}/file", f"{folder}/moved")
with hdfs.open_input_file(f"{folder}/moved") as file:
    assert file.read_at(6, 5) == b"en, ap"
