"""On a real cluster of two nodes, on loopback."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ray = pytest.importorskip("ray")

from ray.cluster_utils import Cluster

import kugiri
from kugiri.batch import runner
from kugiri.integrations import ray as kugiri_ray
from kugiri.util import files, outputs
from kugiri.util.thread_pool import DistributedExecutor

LINES = [f"星屑珈琲の第{number}号店は{'東西南北'[number % 4]}にある。" for number in range(30_000)]


@pytest.fixture(scope="module")
def nodes():
    resources = {"num_cpus": 1, "object_store_memory": 300 << 20}
    with kugiri_ray.restrict_to_loopback():
        ray_cluster = Cluster(initialize_head=True, head_node_args=resources | {"include_dashboard": False})
        try:
            ray_cluster.add_node(**resources)
            yield ray_cluster
        finally:
            ray_cluster.shutdown()


@pytest.fixture(scope="module")
def cluster(nodes):
    with kugiri_ray.cluster(nodes.address) as executor:
        assert (
            [node["NodeManagerAddress"] for node in ray.nodes()]
            == ["127.0.0.1"] * executor.worker_count
            == ["127.0.0.1"] * 2
        )
        yield executor


@pytest.fixture(scope="module")
def nlp():
    analyzer = kugiri.load("ja")
    analyzer.add_word("星屑珈琲の")
    return analyzer


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "in").mkdir()
    for name, lines in (("a.txt", LINES), ("b.txt.gz", LINES[::-7]), ("c.txt", LINES[:3])):
        outputs.write_lines(tmp_path / "in" / name, lines)
    return tmp_path


def read_directory(directory):
    return {name: list(files.read_lines(path)) for path, name in files.expand_directories([directory])}


def test_results_equal_local_ones_when_a_worker_is_killed(cluster, nlp, directory, monkeypatch):
    monkeypatch.setattr(runner, "SEGMENTATION_PARTITION_BYTES", 1 << 19)
    marker_directory = str(directory)

    def map_with_worker_failure(process, items):
        def process_and_fail_once(item):
            Path(marker_directory, f"node-{ray.get_runtime_context().get_node_id()}").touch()
            for result in process(item):
                yield result
                if item.start and not Path(marker_directory, "killed").exists():
                    Path(marker_directory, "killed").touch()
                    os.kill(os.getpid(), signal.SIGKILL)

        return cluster.map(process_and_fail_once, items)

    kugiri.cut_files(nlp, directory / "in", directory / "local")
    kugiri.cut_files(
        nlp,
        directory / "in",
        directory / "distributed",
        cluster=DistributedExecutor(map_with_worker_failure, cluster.worker_count),
    )
    assert read_directory(directory / "local") == read_directory(directory / "distributed")
    assert read_directory(directory / "distributed")[Path("c.txt")][0].startswith("星屑珈琲の 第")
    assert (directory / "killed").exists() and len(list(directory.glob("node-*"))) == 2


def test_the_process_that_queries_cloud_metadata_is_not_started(nodes):
    assert "raylet" in nodes.head_node.all_processes
    assert "dashboard" not in nodes.head_node.all_processes


def test_ngram_counts_equal_local_ones(cluster, nlp, directory):
    options = {"model": nlp, "cutoffs": [1], "warn": lambda message: None}
    kugiri.lm.train(directory / "in", directory / "local.arpa", **options)
    kugiri.lm.train(directory / "in", directory / "distributed.arpa", cluster=cluster, **options)
    assert (directory / "local.arpa").read_bytes() == (directory / "distributed.arpa").read_bytes()


def test_workers_receive_the_model_and_return_input_errors(cluster, small_analyzer, tmp_path):
    (tmp_path / "in").mkdir()
    pq.write_table(pa.table({"text": ["甲が鳥を見た", None]}), tmp_path / "in/a.parquet")
    (tmp_path / "in/b.jsonl").write_text(json.dumps({"text": "鳥を見た"}))
    kugiri.analyze_files(small_analyzer, tmp_path / "in", tmp_path / "local", column="text")
    (tmp_path / "in/c.jsonl").write_text("{")
    with pytest.raises(kugiri.FormatError, match=r"c\.jsonl, line 1: the line is not JSON"):
        kugiri.analyze_files(small_analyzer, tmp_path / "in", tmp_path / "distributed", column="text", cluster=cluster)
    assert (tmp_path / "local/a.parquet").read_bytes() == (tmp_path / "distributed/a.parquet").read_bytes()


def test_a_dataset_gains_a_column(cluster, nlp):
    rows = kugiri_ray.cut(nlp, ray.data.from_arrow(pa.table({"text": [LINES[0], None]}))).take_all()
    assert [row["words"] for row in rows] == [nlp.cut(LINES[0]), None]


def test_the_command_joins_a_cluster(nodes, directory):
    command = [sys.executable, "-m", "kugiri", "analyze", "-m", "ja", str(directory / "in/c.txt")]
    assert subprocess.check_output([*command, "--ray-address", nodes.address]) == subprocess.check_output(command)
