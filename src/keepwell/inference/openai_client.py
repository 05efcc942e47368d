"""A client for an OpenAI-compatible endpoint at any host."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import openai


def openai_client(
    url: str, api_key: str | None, timeout: float, retries: int, *, follow_redirects: bool = True
) -> "openai.OpenAI":
    """Every header is spelled out, or the library would send its OPENAI_* settings to this host."""
    import openai  # It takes most of a second.

    key = api_key or "none"
    headers: dict[str, Any] = {
        "Authorization": f"Bearer {key}",
        "OpenAI-Organization": openai.omit,
        "OpenAI-Project": openai.omit,
    }
    return openai.OpenAI(
        base_url=url,
        api_key=key,
        default_headers=headers,
        timeout=timeout,
        max_retries=retries,
        http_client=openai.DefaultHttpxClient(follow_redirects=follow_redirects),
    )
