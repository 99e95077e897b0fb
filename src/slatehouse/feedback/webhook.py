"""Posts new alerts to a webhook. Its URL is a secret, so it is never stored or printed."""

import json
import logging
import os
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import polars as pl

from slatehouse.feedback.alerts import recent_alerts
from slatehouse.lake.files import replacing
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.feedback import ALERTS

URL_VARIABLE = "SLATEHOUSE_WEBHOOK_URL"
TIMEOUT_SECONDS = 10

log = logging.getLogger(__name__)


def send_new_alerts(lake: Lake) -> int:
    """Returns how many were sent. Those that could not be are tried again by the next run."""
    if not (url := os.environ.get(URL_VARIABLE)):
        return 0
    record = lake.folder(ALERTS) / "sent.json"
    sent = json.loads(record.read_bytes()) if record.exists() else []
    name = pl.concat_str(ALERTS.key, separator=" ")
    new = recent_alerts(lake).filter(~name.is_in(pl.Series(sent, dtype=pl.String).implode()))
    if new.is_empty():
        return 0
    if problem := post(url, "\n".join(new["message"]), alerts=new.to_dicts()):
        log.warning(
            "Alerts were not sent to %s: %s. The next run tries again.", URL_VARIABLE, problem
        )
        return 0
    with replacing(record) as scratch:
        scratch.write_text(json.dumps([*sent, *new.select(name).to_series()]))
    return len(new)


def post(url: str, text: str, **details: object) -> str | None:
    """What went wrong, if anything. The errors' own words may quote the URL, so they are unused."""
    # Chat services read <...> in `text` as links and mentions.
    text = text.replace("&", "&amp;").replace("<", "&lt;")
    body = json.dumps({"text": text, **details}, default=str)
    try:
        if urlsplit(url).scheme not in ("http", "https"):
            return "it is not an http or https URL"
        request = Request(url, body.encode(), {"Content-Type": "application/json"})
        with urlopen(request, timeout=TIMEOUT_SECONDS) as answer:
            # A redirected request arrives without its body.
            return None if answer.url == url else "it redirects"
    except HTTPError as error:
        return f"it answered with status {error.code}"
    except (OSError, HTTPException, ValueError) as error:
        return f"it could not be reached ({type(getattr(error, 'reason', error)).__name__})"
