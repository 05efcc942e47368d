import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from starlette.responses import JSONResponse, Response

import keepwell
from keepwell.http import Issuer, in_background

from support import tables_holding, texts

SECRET = "a secret for these tests, and long enough"
TEAM = {"issuer": "https://auth.example/v1", "audience": "authenticated"}


def token(key=SECRET, algorithm="HS256", **changes):
    claims = {"iss": TEAM["issuer"], "aud": TEAM["audience"], "sub": "ana"}
    claims |= {"exp": int(time.time()) + 3600, **changes}
    claims = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(claims, key, algorithm, {"kid": "one"})


@pytest.fixture
def url_for_tokens(serving):
    with serving(tokens=Issuer(**TEAM, secret=SECRET)) as url:
        yield url


def test_a_token_acts_for_its_subject_and_no_other(url_for_tokens, direct, server):
    signed = token(role="admin")
    with keepwell.connect(url_for_tokens, api_key=signed) as store:
        store.scope(user="ana").remember("I like tea")
        assert (store.whoami().role, store.whoami().user) == ("app", "ana")
        with pytest.raises(keepwell.AccessDenied, match="another user"):
            store.scope(user="bo").recall("tea")
    assert texts(direct.scope(user="ana").records()) == ["I like tea"]
    [key] = [key for key in direct.keys.list() if key.user == "ana"]
    assert (
        key.expires_at.timestamp() == jwt.decode(signed, options={"verify_signature": False})["exp"]
    )
    assert tables_holding(server.owner_url(), signed) == []


def test_a_token_with_any_fault_is_refused(url_for_tokens, post):
    faults = {
        "signature": token("another secret, which is also long enough"),
        "unsigned": token(None, "none"),
        "issuer": token(iss="https://other.example"),
        "audience": token(aud="other"),
        "no audience": token(aud=None),
        "expired": token(exp=int(time.time()) - 1),
        "no expiry": token(exp=None),
        "not yet": token(nbf=int(time.time()) + 3000),
        "no subject": token(sub=None),
        "blank subject": token(sub=" "),
        "garbled": "a.b.c",
    }
    for fault, signed in faults.items():
        assert post("records", at=url_for_tokens, bearer=signed).status_code == 401, fault


def test_a_server_that_names_no_issuer_takes_no_token(post):
    assert post("records", bearer=token()).status_code == 401


def test_revoking_a_tokens_key_ends_the_token_on_every_server(
    url_for_tokens, serving, post, direct
):
    signed = token()
    assert post("records", at=url_for_tokens, bearer=signed).status_code == 200
    direct.keys.revoke(direct.keys.list()[-1].id)
    with serving(tokens=Issuer(**TEAM, secret=SECRET)) as other:
        for url in (url_for_tokens, other):
            assert post("records", at=url, bearer=signed).status_code == 401


def test_a_retry_under_a_refreshed_token_is_still_a_repeat(url_for_tokens, post):
    for signed in (token(jti="1"), token(jti="2")):
        response = post("remember", text="I like tea", once="a", at=url_for_tokens, bearer=signed)
        assert response.json()["outcome"] == "stored"


def test_a_key_set_verifies_tokens_and_its_outage_is_not_the_clients_fault(serving, post):
    ours, theirs = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    public = jwt.algorithms.ECAlgorithm.to_jwk(ours.public_key(), as_dict=True) | {"kid": "one"}

    async def issuer(scope, receive, send):
        if scope["type"] == "http":
            is_up = scope["path"] == "/jwks.json"
            response = JSONResponse({"keys": [public]}) if is_up else Response(status_code=502)
            await response(scope, receive, send)

    with in_background(issuer) as at:
        with serving(tokens=Issuer(**TEAM, jwks_url=f"{at}/jwks.json")) as url:
            tokens = [token(ours, "ES256"), token(theirs, "ES256"), token(), "a.b.c"]
            statuses = [post("records", at=url, bearer=one).status_code for one in tokens]
            assert statuses == [200, 401, 401, 401]
        with serving(tokens=Issuer(**TEAM, jwks_url=f"{at}/down")) as url:
            assert post("records", at=url, bearer=tokens[0]).status_code == 503


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"SECRET": SECRET, "ISSUER": "i"}, "AUDIENCE"),
        ({"ISSUER": "i", "AUDIENCE": "a"}, "JWKS_URL"),
        ({"SECRET": "short", "ISSUER": "i", "AUDIENCE": "a"}, "32 bytes"),
        ({"JWKS_URL": "http://auth.example/keys", "ISSUER": "i", "AUDIENCE": "a"}, "https"),
    ],
)
def test_a_half_set_or_weak_issuer_is_refused(given, named):
    with pytest.raises(keepwell.InvalidInput, match=named):
        Issuer.from_environment({f"KEEPWELL_JWT_{name}": value for name, value in given.items()})
