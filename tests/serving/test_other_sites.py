"""Pages of other origins, and the application mounted inside another."""

import httpx
import pytest
from fastapi import FastAPI

import keepwell
from keepwell.http import Settings, create_app, in_background

SITE = "https://app.example.com"


def preflight(url, origin):
    asks = {"Access-Control-Request-Method": "POST"}
    asks["Access-Control-Request-Headers"] = "authorization, content-type, idempotency-key"
    answer = httpx.options(url, headers={"Origin": origin, **asks})
    return answer.is_success and answer.headers.get("access-control-allow-origin") == origin


def test_only_an_allowed_origin_reaches_the_api_and_none_the_console(serving, url):
    with serving(origins=(SITE,)) as open_url:
        assert preflight(f"{open_url}/v1/recall", SITE)
        assert not preflight(f"{open_url}/v1/recall", "https://other.example.com")
        assert not preflight(f"{open_url}/console/sign-in", SITE)
        refused = httpx.post(f"{open_url}/v1/recall", headers={"Origin": SITE})
        assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, SITE)
    assert not preflight(f"{url}/v1/recall", SITE)


@pytest.mark.parametrize("origin", ["app.example.com", f"{SITE}/", "https://*.example.com"])
def test_an_origin_that_no_browser_would_send_is_refused(origin):
    with pytest.raises(keepwell.InvalidInput, match="no origin"):
        Settings(origins=(origin,))


def test_mounted_under_a_path_it_stays_under_that_path(direct, api_key):
    outer = FastAPI()
    outer.mount("/memory", create_app(direct))
    with in_background(outer) as url:
        page = httpx.get(f"{url}/memory/", follow_redirects=True)
        assert (page.status_code, page.url.path) == (200, "/memory/console/sign-in")
        assert 'href="/memory/console/static/' in page.text
        with keepwell.connect(f"{url}/memory", api_key=api_key) as store:
            assert store.whoami().role == "admin"
