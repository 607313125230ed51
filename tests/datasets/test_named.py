import gzip
import hashlib
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests

from ibplane.datasets import _named, load_corpus
from ibplane.datasets._catalog import DATASETS

SMS = b'ham\t"Hello\nspam\tWin, now\nham\tbye"\n'


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.files.get(self.path[1:])
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", len(body or b""))
        self.end_headers()
        self.wfile.write(self.server.damage(body or b""))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.damage = {}, bytes
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        monkeypatch.setattr(_named, "_HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def publish(server, monkeypatch):
    """Serve stand-ins for a dataset's files, and pin their checksums."""

    def publish(name, *contents):
        sources = []
        for source, content in zip(DATASETS[name].sources, contents, strict=True):
            server.files[source.path] = content = content.encode()
            sources.append(replace(source, sha256=hashlib.sha256(content).hexdigest()))
        monkeypatch.setitem(DATASETS, name, replace(DATASETS[name], sources=tuple(sources)))

    return publish


def test_a_download_is_cached(server, publish):
    publish("sms-spam", SMS.decode())
    first = load_corpus("sms-spam")
    server.files.clear()
    assert first.texts == load_corpus("sms-spam").texts == ['"Hello', "Win, now", 'bye"']
    assert "Almeida" in first.notes[1]


@pytest.mark.parametrize(
    ("damage", "message"), [(lambda body: body[:9], "cut off"), (bytes.upper, "wrong checksum")]
)
def test_a_bad_download_leaves_nothing_behind(server, publish, tmp_path, damage, message):
    publish("sms-spam", SMS.decode())
    server.damage = damage
    with pytest.raises(OSError, match=f"{message}.*IBPLANE_DATA"):
        load_corpus("sms-spam")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    server.damage = bytes
    assert load_corpus("sms-spam").labels == ["ham", "spam", "ham"]


def test_a_file_that_is_gone(server):
    with pytest.raises(OSError, match=r"Not Found.*IBPLANE_DATA"):
        load_corpus("sst2")


def test_without_a_network(server, monkeypatch):
    def unreachable(*arguments, **options):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", unreachable)
    with pytest.raises(OSError, match=r"no connection.*set IBPLANE_DATA to a folder that holds sst2.csv.gz"):
        load_corpus("sst2")


def test_a_failed_download_is_tried_again_in_silence(server, publish, capfd):
    publish("sms-spam", SMS.decode())
    faults = [lambda body: body[:9], bytes.upper]
    server.damage = lambda body: faults.pop()(body) if faults else body
    assert load_corpus("sms-spam").labels == ["ham", "spam", "ham"]
    assert capfd.readouterr() == ("", "")


# The stand-ins have the headers of the published files.
CROWDFLOWER = (
    "_unit_id,_golden,_unit_state,_trusted_judgments,_last_judgment_at,sentiment,sentiment:confidence,date,id,"
    'query,sentiment_gold,text\n1,TRUE,golden,10,,5,0.6,Mon Dec 01,5.40E+17,q,"3\n1",a\n'
)
AIRLINE = (
    "tweet_id,airline_sentiment,airline_sentiment_confidence,negativereason,negativereason_confidence,airline,"
    "airline_sentiment_gold,name,negativereason_gold,retweet_count,text,tweet_coord,tweet_created,"
    "tweet_location,user_timezone\n1,neutral,1.0,,,x,,y,,0,a,,2015-02-24,,\n"
)


def _titles(label, *rows):
    return f"textid\ttext\tcondition\t{label}\n" + "".join(
        f"0\t{text}\tnews\t{code}\n" for text, code in rows
    )


@pytest.mark.parametrize(
    ("name", "files", "rows"),
    [
        (
            "fake-news",
            [
                _titles("label", ("a", 0), ('"""b"""', 1)),
                _titles("label", ("c", 2), ("d", 1)),
                _titles("target", ("e", 0)),
            ],
            [('"b"', "fake"), ("d", "fake"), ("a", "real"), ("e", "real")],
        ),
        ("apple-twitter", ["text,sentiment\na,-1\nb,0\n"], [("a", "negative"), ("b", "neutral")]),
        ("apple-twitter-crowdflower", [CROWDFLOWER], [("a", "positive")]),
        ("us-airline", [AIRLINE], [("a", "neutral")]),
    ],
)
def test_sources_become_named_classes(publish, name, files, rows):
    publish(name, *files)
    corpus = load_corpus(name)
    assert list(zip(corpus.texts, corpus.labels, strict=True)) == rows


def test_names_resolve_in_the_data_folder_and_subsets_are_marked(save, monkeypatch):
    path = save(gzip.compress(b"text,label\na,World\nb,Sports\n"), "ag-news.csv.gz")
    monkeypatch.setenv("IBPLANE_DATA", str(path.parent))
    sentence = "These data are a subset of ag-news: 2 of its 127,600 rows."
    assert load_corpus("ag-news").subset == load_corpus(path).subset == sentence
    with pytest.raises(FileNotFoundError, match="one of the datasets sms-spam, "):
        load_corpus("ag-new")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "split", "files"),
    [
        ("sms-spam", None, ["SMSSpamCollection"]),
        ("movie-review", None, ["rt-polarity.pos", "rt-polarity.neg"]),
        ("conference-papers", None, ["title_conference.csv"]),
        ("sst2", "dev", ["stsa.binary.dev"]),
        ("sst2-phrases", "dev", ["sst2-glue-dev.tsv"]),
        ("ag-news", "test", ["ag_news_test.csv"]),
    ],
)
def test_real_sources_match_their_checksums_and_give_the_dataset(
    server, real_data, monkeypatch, name, split, files
):
    if not (real_data / "raw").is_dir():
        pytest.skip("the source files are absent")
    sources = tuple(source for source in DATASETS[name].sources if source.split == split)
    monkeypatch.setitem(DATASETS, name, replace(DATASETS[name], sources=sources))
    for source, file in zip(sources, files, strict=True):
        server.files[source.path] = (real_data / "raw" / file).read_bytes()
    found, whole = load_corpus(name), load_corpus(real_data / f"{name}.csv.gz")
    rows = [index for index in range(len(whole.texts)) if not split or whole.split[index] == split]
    assert found.texts == [whole.texts[index] for index in rows]
    assert found.labels == [whole.labels[index] for index in rows]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "rows", "classes", "remark"),
    [
        ("SMSSpamCollection", 5574, 2, "no header"),
        ("spam.csv", 5572, 2, "spills into further cells in 50 rows"),
        ("ag_news_test.csv", 7600, 4, "text from column 2, column 3; label from column 1"),
        ("title_conference.csv", 2507, 5, "text from 'Title'; label from 'Conference'"),
        ("sst2-glue-dev.tsv", 872, 2, "CSV split at"),
        ("stsa.binary.dev", 872, 2, "lines that start with a label"),
        ("rt-polarity.pos", 10662, 2, "a file for each class"),
    ],
)
def test_real_files_need_no_options(real_data, file, rows, classes, remark):
    if not (real_data / "raw").is_dir():
        pytest.skip("the source files are absent")
    corpus = load_corpus(real_data / "raw" / file)
    assert (len(corpus.texts), len(set(corpus.labels))) == (rows, classes)
    assert remark in "\n".join(corpus.notes + corpus.warnings)


def test_each_address_names_one_commit():
    paths = [source.path for dataset in DATASETS.values() for source in dataset.sources]
    assert {len(re.findall(r"/[0-9a-f]{40}/", path)) for path in paths} == {1}
