"""`--writer-url`, against a server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from doc_support import by_name, saved, solkin

SOURCE = """contract Till {
    uint256 fee;
    uint256 rate;

    /// @notice Sets the new rate.
    function setRate(uint256 newRate) external { rate = newRate; }

    function setFee(uint256 newFee) external { fee = newFee; }
}
"""


def completion(content):
    return 200, json.dumps({"choices": [{"message": {"content": content}}]})


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.respond(200, json.dumps({"data": [{"id": name} for name in running.models]}))

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            running.requests.append((self.path, self.headers["Authorization"], body))
            if running.reply:
                self.respond(*running.reply)
            else:
                finished.wait()

        def respond(self, status, text):
            self.send_response(status)
            self.send_header("Location", f"{running.url}/moved")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    finished = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.url, running.models, running.requests = f"http://127.0.0.1:{running.server_port}", ["only"], []
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        finished.set()
        running.shutdown()


@pytest.fixture
def till(tmp_path):
    return saved(tmp_path / "Till.sol", SOURCE)


def test_the_server_gets_the_examples_and_its_text_is_written(server, till, monkeypatch):
    monkeypatch.setenv("SOLKIN_WRITER_KEY", "sesame")
    answer = {"summary": "Replaces the stored fee.", "slots": {"newFee": "The fee to store", "other": "Nothing"}}
    server.reply = completion(f"Here you are:\n```json\n{json.dumps(answer)}\n```")
    assert solkin("doc", till, "--write", "--writer-url", server.url).status == 0
    assert "    /// @notice Replaces the stored fee.\n    /// @dev " in till.read_text()
    assert "    /// @param newFee The fee to store.\n" in till.read_text()
    ((path, authorisation, body),) = server.requests
    assert (path, authorisation, body["model"]) == ("/v1/chat/completions", "Bearer sesame", "only")
    question = json.loads(body["messages"][-1]["content"])
    assert "setFee" in question["code"]
    assert question["examples"][0]["summary"] == "Sets the new rate"


@pytest.mark.parametrize(
    "reply", ["Only the owner can set the fee.", "Sets the USDC fee.", "", '{"summary": 3}', "*/ function rob() {} /*"]
)
def test_the_same_guards_apply(server, till, reply):
    server.reply = completion(reply)
    run = solkin("doc", till, "--write", "--writer-url", server.url, "--format", "json")
    assert by_name(run)["Till.setFee"]["action"] == "refused"
    assert till.read_text() == SOURCE


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, "bad key sesame"), "answered 401 bad key ...; set SOLKIN_WRITER_KEY"),
        ((302, "moved"), "answered 302"),
        ((200, "<html>"), "did not reply with JSON"),
        ((200, "{}"), "did not reply with a chat completion"),
        (None, "gave no answer in 0.3 s"),
    ],
)
def test_a_failing_server_is_named_and_nothing_is_written(server, till, reply, message, monkeypatch):
    monkeypatch.setenv("SOLKIN_WRITER_KEY", "sesame")
    server.reply = reply
    patience = 30 if reply else 0.3
    run = solkin(
        "doc", till, "--write", "--writer-url", server.url, "--writer-model", "m", "--writer-timeout", patience
    )
    assert (run.status, till.read_text(), len(server.requests)) == (2, SOURCE, 1)
    assert message in run.err


def test_the_user_chooses_among_several_models(server, till):
    server.models = ["small", "large"]
    run = solkin("doc", till, "--writer-url", f"{server.url}/v1/")
    assert run.status == 2
    assert "--writer-model: small, large" in run.err


def test_only_http_addresses_are_taken(till):
    run = solkin("doc", till, "--writer-url", till.as_uri())
    assert run.status == 2
    assert "must look like http://" in run.err
