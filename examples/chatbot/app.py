"""A chatbot for many users, each of whom can see and delete what it remembers of them.

Run `python examples/chatbot/app.py`, and open http://localhost:8000.
"""

import secrets
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import jwt
import uvicorn
from fastapi import Body, Depends, FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

import keepwell
from keepwell.http import Issuer, Settings, create_app

SECRET = secrets.token_urlsafe(32)
ISSUER = Issuer(issuer="chatbot", audience="chatbot", secret=SECRET)

Field = Annotated[str, Body(embed=True)]


def scripted_model(memory: str, message: str) -> str:
    """Stands in for your model, which would get `memory` in its system prompt."""
    return f"I was told:\n{memory}" if memory and message.endswith("?") else "Noted."


def signed_in(bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> str:
    user, _ = ISSUER.verify(bearer.credentials)
    return user


def build(store: keepwell.Store) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None)
    # The page calls this with the user's token, which the database binds to that user.
    app.mount("/memory", create_app(store, Settings(tokens=ISSUER)))

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(Path(__file__).with_name("index.html"))

    @app.post("/sign-in")
    def sign_in(name: Field) -> str:
        """Stands in for your sign-in service. It believes any name."""
        expiry = datetime.now(UTC) + timedelta(hours=1)
        claims = {"sub": name, "iss": ISSUER.issuer, "aud": ISSUER.audience, "exp": expiry}
        return jwt.encode(claims, SECRET)

    @app.post("/chat")
    def chat(user: Annotated[str, Depends(signed_in)], conversation: Field, message: Field) -> str:
        memory = store.narrowed("app").scope(user=user)
        context = memory.context(message, session=conversation, budget=1000)
        reply = scripted_model(context.text, message)
        memory.session(conversation).append(
            [{"role": "user", "content": message}, {"role": "assistant", "content": reply}]
        )
        memory.consolidate()
        return reply

    @app.exception_handler(keepwell.KeepwellError)
    def explain(_: Request, error: keepwell.KeepwellError) -> JSONResponse:
        statuses = {"access_denied": 401, "unavailable": 503}
        return JSONResponse({"message": str(error)}, statuses.get(error.code, 400))

    return app


if __name__ == "__main__":
    with keepwell.connect() as store:
        uvicorn.run(build(store), port=8000)
