"""Tables from the UCI service, with the time-out, retries and diagnosis that ucimlrepo lacks."""

import http.client
import io
import json
import socket
import ssl
import urllib.error
import urllib.request
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import certifi
import pandas as pd
import tenacity
import ucimlrepo.fetch

from benign_overfitting.arrays import Array
from benign_overfitting.data.uci import UciTable
from benign_overfitting.errors import DownloadError


class _PassingError(DownloadError):
    """A failure that another attempt may not meet."""


def fetch(id: int, api_url: str | None = None, timeout: float = 30, attempts: int = 3) -> Any:
    """ucimlrepo's ``data`` for one id. ``timeout`` is the longest silence, in seconds."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_PassingError),
        stop=tenacity.stop_after_attempt(attempts),
        wait=tenacity.wait_exponential(multiplier=min(1, timeout / 10)),
        reraise=True,
    )
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(timeout)
    try:
        with patch.multiple(ucimlrepo.fetch, **_replacements(api_url)):
            return retrying(_attempt, id, timeout)
    except DownloadError as error:
        tries = retrying.statistics["attempt_number"]
        raise DownloadError(
            f"downloading UCI table {id} failed on attempt {tries} of {attempts}: {error}"
        ) from error
    finally:
        socket.setdefaulttimeout(before)


def _replacements(api_url: str | None) -> dict[str, Any]:
    """ucimlrepo trusts certifi for one request and the system for the next. Either will now do."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())

    def read_csv(url: str) -> pd.DataFrame:
        with urllib.request.urlopen(url, context=context) as reply:
            return pd.read_csv(io.BytesIO(reply.read()))

    return {
        "API_BASE_URL": api_url or ucimlrepo.fetch.API_BASE_URL,
        "ssl": SimpleNamespace(create_default_context=lambda cafile: context),
        "pd": SimpleNamespace(**vars(pd) | {"read_csv": read_csv}),
    }


def download(table: UciTable, api_url: str | None, timeout: float, attempts: int) -> Array:
    """The pinned values of ``table``, from the service."""
    frame = fetch(table.id, api_url, timeout, attempts).original
    origin = f"UCI table {table.id}"
    if missing := [name for name in table.columns if name not in frame]:
        raise DownloadError(f"{origin} has changed: it lacks the columns {', '.join(missing)}")
    values = frame[list(table.columns)].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    return table.checked(values, origin)


def _attempt(id: int, timeout: float) -> Any:
    try:
        return ucimlrepo.fetch.fetch_ucirepo(id=id).data
    except Exception as error:  # ucimlrepo lets almost any type through
        raise _diagnose(error, timeout) from error


def _diagnose(error: BaseException, timeout: float) -> DownloadError:
    """ucimlrepo reports most failures as "not found"; the true cause is further down the chain."""
    cause: BaseException | None = error
    while cause is not None:
        match cause:
            case urllib.error.HTTPError(code=code):
                cause.close()  # it holds the connection
                kind = _PassingError if code >= 500 or code == 429 else DownloadError
                return kind(f"the server answered HTTP {code} ({cause.reason})")
            case ssl.SSLCertVerificationError():
                return DownloadError(
                    f"the TLS certificate is not trusted on this machine ({cause}). Behind a "
                    "proxy, set SSL_CERT_FILE to the proxy's certificate"
                )
            case TimeoutError():
                return _PassingError(f"timed out: the server stalled for {timeout:g} seconds")
            case http.client.IncompleteRead():
                return _PassingError("the reply was truncated: the connection closed early")
            case json.JSONDecodeError():
                what = "an HTML page" if cause.doc.lstrip().startswith("<") else "something else"
                return _PassingError(f"the server sent {what} instead of JSON")
            case KeyError() | pd.errors.ParserError() | pd.errors.EmptyDataError():
                return _PassingError(
                    "the reply is not the table that the service lists: an HTML page, or a "
                    f"table whose columns have changed ({cause})"
                )
            case OSError(errno=int()):
                return _PassingError(f"the server could not be reached ({cause})")
        cause = cause.__context__
    return (_PassingError if isinstance(error, OSError) else DownloadError)(str(error))
