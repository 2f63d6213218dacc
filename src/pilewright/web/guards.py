"""What the app asks of every request: that it is its own user's, and of a bounded size."""

import json
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from starlette.formparsers import MultiPartException, MultiPartParser

from pilewright.errors import InputError
from pilewright.inputs.text import MAX_BYTES
from pilewright.web.uploads import upload

MOST_BYTES = 4 * MAX_BYTES
_HOSTS = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


async def own_requests_only(
    request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    """Refuse another host name, as DNS rebinding gives, and whatever another site's page sends."""
    host, site = request.headers.get("host", ""), request.headers.get("sec-fetch-site", "none")
    name, _, port = host.lower().partition(":")
    linked = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
    if name not in _HOSTS or not (port or "80").isdigit():
        response: Response = PlainTextResponse("Open the app at 127.0.0.1 or localhost.", 403)
    elif request.headers.get("origin", f"http://{host}") != f"http://{host}" or (
        site not in ("none", "same-origin") and not (linked and request.scope["path"] == "/")
    ):
        response = PlainTextResponse("The app takes no request from another site.", 403)
    else:
        response = await answer(request)
    response.headers.update(_HEADERS)
    return response


async def _chunks(request: Request, most: int) -> AsyncGenerator[bytes, None]:
    refusal = HTTPException(413, f"That is larger than the limit of {most // 10**6} MB; split it.")
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    async for chunk in request.stream():
        if (most := most - len(chunk)) < 0:
            raise refusal
        yield chunk


async def content(request: Request, most: int = MOST_BYTES) -> bytes:
    return b"".join([chunk async for chunk in _chunks(request, most)])


async def keys(request: Request) -> dict[str, Any]:
    """A request's JSON object, or its form. In a form, a key that is repeated gives a list."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        return await _form(request)
    if kind != "application/json":
        raise HTTPException(415, "Send application/json or multipart/form-data.")
    body = await content(request)
    try:
        given = json.loads(body, object_pairs_hook=_once_each)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The request is not sound JSON: {error}.") from None
    if not isinstance(given, dict):
        raise InputError("The request must be one JSON object.")
    return given


async def _form(request: Request) -> dict[str, Any]:
    parser = MultiPartParser(request.headers, _chunks(request, MOST_BYTES))
    parser.spool_max_size = MOST_BYTES  # or a large file goes to disk
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise InputError(f"The form cannot be read: {error}") from None
    given: dict[str, list[Any]] = {}
    for key, part in form.multi_items():
        value = part if isinstance(part, str) else upload(part.filename or "", await part.read())
        given.setdefault(key, []).append(value)
    return {key: values if values[1:] else values[0] for key, values in given.items()}


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError(
            f"{Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is given twice"
        )
    return found
