import gzip
import io
import json
import random
import re
import struct
import zipfile
from compression.zstd import compress

import cramjam
import pytest

from cost_core.errors import InputError
from cost_core.records import Batch
from cost_core.records.spark_log import decode
from cost_core.sources import event_logs
from cost_core.sources.context import Context
from cost_core.sources.event_logs import is_event_log, read_event_log, read_logs
from cost_core.whatif.runtime.profile import profile
from cost_core.whatif.runtime.replay import Replay
from tests.spark_logs import GLUE_RUN, Application, read

TEXT = Application(2).wait(500).stage([1000] * 20).stage([300, 4000, 200], parents=[0]).wait(500).text()


def blocks(text):
    return [text[at : at + 700] for at in range(0, len(text), 700)]


def lz4(text):
    packed = [(bytes(cramjam.lz4.compress_block(block, store_size=False)), len(block)) for block in blocks(text)]
    body = b"".join(struct.pack("<8sBIII", b"LZ4Block", 0x25, len(data), size, 0) + data for data, size in packed)
    return body + struct.pack("<8sBIII", b"LZ4Block", 0x15, 0, 0, 0)


def snappy(text):
    packed = [bytes(cramjam.snappy.compress_raw(block)) for block in blocks(text)]
    return b"\x82SNAPPY\0" + struct.pack(">II", 1, 1) + b"".join(struct.pack(">I", len(data)) + data for data in packed)


def zstd(text):
    return b"".join(map(compress, blocks(text)))


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def gzipped(text):
    return gzip.compress(text, mtime=0)


STREAMS = [bytes, gzipped, zstd, lz4, snappy]
FORMS = [
    *STREAMS,
    lambda text: gzipped(lz4(text)),
    lambda text: zipped({"log.zstd": zstd(text), "__MACOSX/._log.zstd": b"\0\5"}),
    lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n"),
    lambda text: "\n".join(json.dumps(json.loads(line), sort_keys=True) for line in text.splitlines()).encode(),
]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(tmp_path, form):
    log = read(tmp_path / "log", form(TEXT))
    assert (log.duration_ms, log.job_count, log.stage_count, log.task_count, log.slots) == (8000, 2, 2, 23, 8)
    assert log.problems == ()
    assert log == read(tmp_path / "log", TEXT)


@pytest.mark.parametrize("form", STREAMS)
def test_a_cut_log_gives_what_it_can_and_says_so(tmp_path, form):
    content = form(TEXT)
    log = read(tmp_path / "log", content[: len(content) * 2 // 3])
    assert log.duration_ms is None
    assert 0 < log.task_count < 23
    assert any("incomplete" in problem for problem in log.problems)


def test_rolling_parts_go_by_number_in_a_folder_or_a_zip(tmp_path):
    lines = TEXT.splitlines(keepends=True)
    parts = {f"events_{n + 1}_app.zstd": zstd(b"".join(lines[n * 3 : n * 3 + 3])) for n in range(13)}
    (folder := tmp_path / "eventlog_v2_app").mkdir()
    for name, content in {**parts, "appstatus_app": b"", ".events_1_app.zstd.crc": b"crc"}.items():
        (folder / name).write_bytes(content)
    whole = read(tmp_path / "log", TEXT)
    assert list(read_logs(folder)) == [whole] == [read(tmp_path / "log", zipped(parts))]
    (folder / "events_4_app.zstd").unlink()
    assert "missing" in next(read_logs(folder)).problems[0]


def test_a_zip_of_two_attempts_gives_two_logs_and_one_file_of_two_gives_the_first(tmp_path):
    (tmp_path / "both.zip").write_bytes(zipped({"app_1": TEXT, "app_2": Application().wait(9).text()}))
    assert [log.duration_ms for log in read_logs(tmp_path / "both.zip")] == [8000, 9]
    log = read(tmp_path / "log", TEXT + Application(properties={"spark.task.cpus": "4"}).stage([9]).text())
    assert (log.task_count, log.slots) == (23, 8)
    assert "first application" in log.problems[0]


@pytest.mark.parametrize(
    "content",
    [b"", b"PK\3\4", b"\x1f\x8b", b'{"Event": "Login"}', b"a,b\n1,2", zipped({"log": TEXT, "bill.csv": b"a,b"})],
)
def test_other_files_are_refused_by_name(tmp_path, content):
    with pytest.raises(InputError, match="notes is not a Spark event log"):
        read(tmp_path / "notes", content)
    assert not is_event_log(tmp_path)
    assert not is_event_log(tmp_path / "absent")


@pytest.mark.parametrize(
    ("file_name", "application", "link"),
    [
        ("log", {}, ("application_1770000000000_0001", "j-GIVEN")),
        ("j-2AXXXXXXGAPLF_log", {}, ("application_1770000000000_0001", "j-2AXXXXXXGAPLF")),
        ("log", {"app_id": "spark-application-1", "properties": {"spark.glue.JOB_RUN_ID": GLUE_RUN}}, (GLUE_RUN, None)),
        ("log", {"app_id": "spark-application-1", "name": f"nativespark-orders-{GLUE_RUN}"}, (GLUE_RUN, None)),
        (f"{GLUE_RUN}_attempt_1.inprogress", {"app_id": "spark-application-1"}, (f"{GLUE_RUN}_attempt_1", None)),
        ("log", {"app_id": "00fabcdefg123456"}, ("00fabcdefg123456", None)),
        ("log", {"app_id": "spark-000000031abcdefghij"}, ("000000031abcdefghij", None)),
        ("log", {"app_id": "local-1"}, (None, None)),
    ],
)
def test_a_log_names_its_run(tmp_path, file_name, application, link):
    (tmp_path / file_name).write_bytes(Application(**application).text())
    read_event_log(tmp_path / file_name, Context(cluster="j-GIVEN"), batch := Batch("log", "Spark event log"))
    (record,) = batch.tables[0][1].to_pylist()
    assert (record["run_id"], record["cluster"]) == link


def test_settings_and_queries_are_not_kept(tmp_path):
    application = Application(properties={"spark.jdbc.password": "hunter2", "spark.task.cpus": "hunter2"})
    application.add("SQLExecutionStart", {"description": "hunter2"}).stage([5], name="SELECT 'hunter2'")
    (tmp_path / "log").write_bytes(application.text())
    read_event_log(tmp_path / "log", Context(), batch := Batch("log", "Spark event log"))
    kept = decode(batch.tables[0][1]["content"][0].as_py())
    assert kept.task_count == 1
    assert "hunter2" not in repr(kept)


def test_an_overlong_line_is_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(event_logs, "MAX_LINE_BYTES", 1000)
    log = Application().add("SQLExecutionStart", {"plan": "}" * 5000}).stage([5]).read(tmp_path)
    assert (log.task_count, log.unreadable_lines) == (1, 1)


@pytest.mark.parametrize(
    ("limit", "value", "filler", "cause"),
    [
        ("MAX_LOG_BYTES", 2**20, b"\n" * 2**21, "unpacks to over"),
        ("MAX_UNREADABLE_LINES", 10, b"x\n" * 11, "not Spark events"),
        ("MAX_TASKS", 22, b"", "over 22 tasks"),
    ],
    ids=["size", "junk", "tasks"],
)
def test_a_log_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value, filler, cause):
    monkeypatch.setattr(event_logs, limit, value)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "log", gzipped(TEXT + filler))


def damaged(chance):
    lines = [line for line in TEXT.splitlines(keepends=True) if chance.random() > 0.1]
    odd = [b"0", b"-1", b"7", b"1e99", b"null", b'"x"', b"9" * 30, b"1770000002000", b"4000000000000", b"[" * 3000]
    if chance.random() < 0.2:
        chance.shuffle(lines)
    text = re.sub(rb"\d+", lambda found: chance.choice(odd) if chance.random() < 0.06 else found[0], b"".join(lines))
    content = bytearray(chance.choice(FORMS[:7])(text))
    for _ in range(chance.choice([0, 0, 1, 5])):
        content[chance.randrange(len(content))] = chance.randrange(256)
    return content[: chance.choice([None, None, chance.randrange(len(content))])]


def test_damage_never_crashes_or_gives_a_negative_time(tmp_path, rounds=400):
    readable = 0
    for seed in range(rounds):
        try:
            log = read(tmp_path / "log", damaged(random.Random(seed)))
        except InputError:
            continue
        readable += 1
        spans = [(each.start_ms, each.end_ms) for each in (*log.stages, *log.executors)]
        assert all(0 <= a <= b <= log.span_ms for a, b in spans + log.tasks[["start_ms", "end_ms"]].tolist()), seed
        replay, shares = Replay(log), profile(log).shares.values()
        for slots in (1, 50):
            estimate = replay.predict(slots)
            assert 0 <= estimate.low_seconds <= estimate.seconds <= estimate.high_seconds, seed
            assert replay.executor_seconds(slots) >= 0, seed
        assert min(shares) >= 0, seed
        assert sum(shares) == pytest.approx(1), seed
    assert readable > rounds / 2


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_log_that_powershell_saved(encoding, pack, tmp_path):
    path = tmp_path / "log"
    path.write_bytes(TEXT)
    [clean] = read_logs(path)
    path.write_bytes(pack(("\ufeff" + TEXT.decode().replace("\n", "\r\n")).encode(encoding)))
    [log] = read_logs(path)
    assert (log.task_count, log.duration_ms, log.problems) == (23, clean.duration_ms, clean.problems)
