"""Every reply that was paid for, kept in SQLite as it arrives, under the key of its request."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files.disk import cache_folder
from toolkit.models import Model, backend_of
from toolkit.models.exchange import Reply, Request

VERSION = 2  # a reply of version 1 has no date and no model, and is read as it is
CHARACTERS_PER_TOKEN, USUAL_OUTPUT_TOKENS = 3.5, 60
_KEY_BYTES, _KEYS_IN_A_QUERY = 20, 500


class Job(NamedTuple):
    model: Model
    request: Request
    key: bytes
    input_tokens: int  # roughly

    def cost(self, reply: Reply | None = None) -> float | None:
        """In US dollars, if the price is known. With no reply, or one that counts no tokens, it is the likely cost."""
        if not (price := self.model.price):
            return None
        likely = Reply(input_tokens=self.input_tokens, output_tokens=USUAL_OUTPUT_TOKENS)
        return price.of(reply or Reply()) or price.of(likely)


def jobs_of(wanted: list[tuple[Model, Request, int]]) -> Iterator[Job]:
    """The job of each model, request and number of the repeat."""
    digests, sizes, identities = {}, {}, {}
    for model, request, repeat in wanted:
        for part in request:
            if id(part) not in digests:  # requests share their lists of tools and messages, so each is hashed once
                text = json.dumps(part)
                digests[id(part)], sizes[id(part)] = sha256(text.encode()).digest(), len(text)
        if id(model) not in identities:
            identities[id(model)] = backend_of(model).identity.encode()
        identity, tools, messages = identities[id(model)], id(request.tools), id(request.messages)
        key = sha256(b"%b%b%b%d" % (identity, digests[tools], digests[messages], repeat)).digest()[:_KEY_BYTES]
        yield Job(model, request, key, int((sizes[tools] + sizes[messages]) / CHARACTERS_PER_TOKEN))


def cache_file() -> Path:
    return cache_folder() / "responses.sqlite"


def clear_cache() -> None:
    """This works on a damaged cache too."""
    for ending in ("", "-wal", "-shm"):
        Path(f"{cache_file()}{ending}").unlink(missing_ok=True)


def find(cache: sqlite3.Connection, jobs: list[Job]) -> dict[bytes, Reply]:
    rows: list[tuple[bytes, str]] = []
    for start in range(0, len(jobs), _KEYS_IN_A_QUERY):
        keys = [job.key for job in jobs[start : start + _KEYS_IN_A_QUERY]]
        rows += cache.execute(f"SELECT key, reply FROM replies WHERE key IN ({','.join('?' * len(keys))})", keys)
    try:
        return {key: Reply.of(json.loads(reply)) for key, reply in rows}
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError(error) from None


def keep(cache: sqlite3.Connection, job: Job, reply: Reply) -> None:
    cache.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (job.key, json.dumps(reply.written())))


@contextmanager
def opened(*, in_use: bool) -> Iterator[sqlite3.Connection]:
    """The shared cache or, when it is bypassed, a throwaway one."""
    path = cache_file()
    try:
        if in_use:
            with suppress(OSError):  # connecting will fail, and say so
                path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with closing(sqlite3.connect(path if in_use else "", timeout=60, isolation_level=None)) as cache:
            [version] = cache.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise ParamlabError(f"{path} is from a newer paramlab. Upgrade, or point PARAMLAB_CACHE elsewhere.")
            if version < VERSION:
                _set_up(cache)
            cache.execute("PRAGMA synchronous = NORMAL")
            yield cache
    except sqlite3.Error as error:
        raise ParamlabError(
            f"the cache {path} cannot be used ({error}). If it is damaged, run `paramlab cache clear`. "
            "Otherwise free some disk space, set PARAMLAB_CACHE, or bypass it with --no-cache."
        ) from None


def _set_up(cache: sqlite3.Connection) -> None:
    for _ in range(100):  # a change of journal does not wait for other processes as a write does
        try:
            cache.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            time.sleep(0.05)
    cache.execute("CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply TEXT NOT NULL)")
    cache.execute(f"PRAGMA user_version = {VERSION}")
