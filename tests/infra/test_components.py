"""Each real component answers, so that a failure elsewhere in this folder is the product's."""

import subprocess
import time

import httpx
import psycopg
import pytest

from .components.process import answers


def test_grpcurl_runs(grpcurl):
    result = subprocess.run([grpcurl, "-version"], capture_output=True, text=True, check=True)
    assert "grpcurl" in result.stdout + result.stderr


def test_jaeger_gives_back_a_span(jaeger):
    span = {
        "traceId": "ab" * 16,
        "id": "cd" * 8,
        "name": "probe",
        "timestamp": time.time_ns() // 1000,
        "duration": 1,
        "localEndpoint": {"serviceName": "probe"},
    }
    httpx.post(jaeger.zipkin_url, json=[span]).raise_for_status()

    url = f"{jaeger.query_url}/api/traces/{span['traceId']}"
    deadline = time.monotonic() + 20
    while not answers(url) and time.monotonic() < deadline:
        time.sleep(0.05)
    [trace] = httpx.get(url).raise_for_status().json()["data"]
    assert [each["operationName"] for each in trace["spans"]] == ["probe"]


def test_the_local_model_answers_and_stops(ollama):
    request = {
        "model": ollama.model,
        "messages": [{"role": "user", "content": "What is the capital of France?"}],
        "options": {"temperature": 0, "num_predict": 60},
        "stream": False,
    }
    reply = httpx.post(f"{ollama.base_url}/api/chat", json=request, timeout=150).json()
    assert "Paris" in reply["message"]["content"]
    assert reply["done_reason"] == "stop"


def test_postgres_keeps_its_data_through_an_outage(postgres, database_url):
    with psycopg.connect(database_url) as connection:
        connection.execute("CREATE TABLE notes AS SELECT '你好' AS body")

    postgres.stop()
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(database_url)
    postgres.start()

    with psycopg.connect(database_url) as connection:
        assert connection.execute("SELECT body FROM notes").fetchall() == [("你好",)]
