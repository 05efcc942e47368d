import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

import keepwell
from keepwell.http.errors import Refused
from keepwell.http.limits import Limits
from keepwell.http.settings import Settings


def test_an_oversized_body_is_refused_whether_or_not_it_states_its_length(serving, api_key):
    headers = {"Authorization": f"Bearer {api_key}"}
    with serving(max_body_bytes=1000) as url, httpx.Client(base_url=url, timeout=60) as client:
        for content in (b" " * 1001, iter([b" " * 600] * 2)):
            response = client.post("/v1/remember", content=content, headers=headers)
            assert (response.status_code, response.json()["code"]) == (413, "invalid_input")
        assert client.post("/v1/remember", content=b" " * 1001).status_code == 401


def test_the_client_is_told_that_its_body_is_too_large(mem):
    with pytest.raises(keepwell.InvalidInput, match="smaller parts"):
        mem.session("s").append([{"role": "user", "content": "x" * 9 * 2**20}])


def test_one_keys_flood_is_refused_and_others_are_served(serving, post, store):
    with serving(rate_per_key=0.001) as url:
        first, second = (post("store/whoami", at=url) for _ in range(2))
        other = post("store/whoami", at=url, bearer=store.keys.create("app").api_key)
    assert [response.status_code for response in (first, second, other)] == [200, 429, 200]
    assert (second.json()["code"], second.headers["Retry-After"]) == ("unavailable", "1")


@pytest.mark.parametrize(("limit", "status"), [("in_flight_per_key", 429), ("in_flight", 503)])
def test_a_full_server_refuses_at_once_and_recovers(serving, post, monkeypatch, limit, status):
    entered, released = threading.Event(), threading.Event()

    def slow_users(tx):
        entered.set()
        released.wait(60)
        return []

    monkeypatch.setattr("keepwell.db.governance.users", slow_users)
    with serving(**{limit: 1}) as url, ThreadPoolExecutor() as threads:
        slow = threads.submit(post, "store/users", at=url)
        assert entered.wait(60)
        refused, health = post("store/whoami", at=url), httpx.get(f"{url}/healthz")
        released.set()
        assert (refused.status_code, health.status_code) == (status, 200)
        assert slow.result().status_code == 200
        assert post("store/whoami", at=url).status_code == 200


def test_a_flood_of_bad_keys_does_not_shut_out_a_key_that_is_at_work(monkeypatch):
    monkeypatch.setattr("keepwell.http.limits.monotonic", lambda: 0)
    limits, statuses = Limits(Settings()), []
    with limits.admitted("good", "proxy"):
        pass
    for _ in range(600):
        with pytest.raises(Refused) as refusal, limits.admitted("bad", "proxy"):
            raise Refused(401, keepwell.AccessDenied())
        statuses.append(refusal.value.status_code)
    assert (statuses[0], statuses[-1]) == (401, 429)
    with ExitStack() as requests:
        requests.enter_context(limits.admitted("good", "proxy"))
        requests.enter_context(limits.admitted("new", "elsewhere"))


def test_only_known_host_names_are_answered(serving):
    known = ["localhost:1", "LOCALHOST", "[::1]:80", "memory.example:443"]
    unknown = ["other.example", "localhost.other.example", "localhost@other.example", ""]
    with (
        serving(hosts=("Memory.example",)) as url,
        httpx.Client(base_url=url, timeout=60) as client,
    ):
        for path in ("/healthz", "/metrics", "/console/", "/v1/recall"):
            for host in [*known, *unknown]:
                response = client.get(path, headers={"Host": host})
                assert (response.status_code == 400) == (host in unknown), (path, host)
