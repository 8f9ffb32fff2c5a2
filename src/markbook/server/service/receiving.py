"""Taking in a request's body, if it is JSON, small enough and quick enough."""

import asyncio

from starlette.datastructures import Headers
from starlette.requests import Request

from markbook.server.service import limits
from markbook.server.service.refusal import Refusal


def check_headers(headers: Headers) -> None:
    # A browser lets any page post a form or plain text anywhere, but not JSON.
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise Refusal(415, "Send JSON, with the header `Content-Type: application/json`.")
    if headers.get("content-encoding", "identity").lower() != "identity":
        raise Refusal(415, "Send the body uncompressed, without a Content-Encoding.")
    _check_size(int(headers.get("content-length", 0)))


async def receive_body(request: Request) -> bytearray:
    """Counted as it arrives, since a chunked body states no length."""
    body, chunks = bytearray(), request.stream()
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            while chunk := await asyncio.wait_for(anext(chunks), limits.SILENT_SECONDS):
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        raise Refusal(
            408,
            f"A body must arrive within {limits.BODY_SECONDS} seconds, with no pause of over "
            f"{limits.SILENT_SECONDS}.",
        ) from None
    return body


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise Refusal(
            413,
            f"A body is limited to {limits.BODY_BYTES // limits.MEGABYTE} MB. Send fewer rows at a time, or "
            "use the command line.",
        )
