"""Posting to one address. The HTTP libraries are imported late, since a cached run needs none.

aiohttp is called directly. An SDK's request builder would take three times as long as all the rest of a call, and its
retries would turn a bad generation into a pass.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

CONNECT_SECONDS = 10


class Response(NamedTuple):
    status: int
    content: bytes
    headers: Mapping[str, str]


class Unreachable(Exception):
    pass


class Stalled(Exception):
    pass


Post = Callable[[bytes], Awaitable[Response]]


def connected(url: str, headers: dict[str, str], timeout: float, transport: Any) -> AbstractAsyncContextManager[Post]:
    """No redirect is followed, since it would carry the key elsewhere."""
    return _through(transport, url, headers, timeout) if transport else _direct(url, headers, timeout)


@asynccontextmanager
async def _direct(url: str, headers: dict[str, str], timeout: float) -> AsyncIterator[Post]:
    import aiohttp
    import yarl

    async def post(content: bytes) -> Response:
        try:
            async with session.post(address, data=content, allow_redirects=False) as response:
                return Response(response.status, await response.read(), response.headers)
        except aiohttp.SocketTimeoutError:
            raise Stalled from None
        except (aiohttp.ClientConnectorError, TimeoutError) as error:
            raise Unreachable(error) from None

    address = yarl.URL(url)
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=5, ssl=_certificates(url)),
        headers=headers,
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=timeout),
        cookie_jar=aiohttp.DummyCookieJar(),
        proxy=_proxy(url),
    ) as session:
        yield post


@asynccontextmanager
async def _through(transport: Any, url: str, headers: dict[str, str], timeout: float) -> AsyncIterator[Post]:
    import httpx2

    async def post(content: bytes) -> Response:
        try:
            response = await client.post(url, content=content)
        except httpx2.ReadTimeout:
            raise Stalled from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise Unreachable(error) from None
        return Response(response.status_code, response.content, response.headers)

    limits = httpx2.Timeout(timeout, connect=CONNECT_SECONDS)
    async with httpx2.AsyncClient(transport=transport, headers=headers, timeout=limits) as client:
        yield post


def _certificates(url: str) -> Any:
    """Those that the makers' SDKs trust: the system's, or SSL_CERT_FILE's."""
    if not url.startswith("https:"):
        return True
    import httpx2

    return httpx2.create_ssl_context()


def _proxy(url: str) -> str | None:
    """Looked up once. aiohttp's `trust_env` would do it for every request, and send logins from .netrc too."""
    from urllib.request import getproxies, proxy_bypass

    address, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
