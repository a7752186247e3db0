"""The formats of which pydantic, zod and TypeBox take more, or less, than the standard does."""

import ipaddress
import re
from collections.abc import Callable
from datetime import date
from functools import partial
from uuid import UUID

from toolkit.errors import ParamlabError
from toolkit.schema.patterns import compiled

_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_HOUR, _SIXTY = "(?:[01][0-9]|2[0-3])", "[0-5][0-9]"
_TIME = rf"{_HOUR}:{_SIXTY}(?::{_SIXTY}(?:[.,][0-9]+)?)?(?:[Zz]|[+-]{_HOUR}:?{_SIXTY})?"
_DURATION = r"[+-]?P(?=.)(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?=.)(?:#H)?(?:#M)?(?:#S)?)?".replace(
    "#", "[0-9]+(?:[.,][0-9]+)?"
)
_ATOM, _LABEL = r"[\w!#$%&'*+/=?^`{|}~-]+", r"(?!-)(?:[^\W_]|-)+(?<!-)"
_EMAIL = rf"{_ATOM}(?:\.{_ATOM})*@(?:{_LABEL}\.)+(?![0-9]+$){_LABEL}"
_UUID = "-".join(f"[0-9a-fA-F]{{{length}}}" for length in (8, 4, 4, 4, 12))


def _url(text: str) -> object:
    from pydantic_core import Url  # it reads a URL as browsers do, and so as zod does

    return Url(text)


def _uuid(version: int, text: str) -> bool:
    return bool(re.fullmatch(_UUID, text)) and UUID(text).version == version


# Each gives something false, or raises, for text that is not in the format.
FORMATS: dict[str, Callable[[str], object]] = {
    "date-time": lambda text: re.fullmatch(f"{_DATE}[Tt ]{_TIME}", text) and date.fromisoformat(text[:10]),
    "time": partial(re.fullmatch, _TIME),
    "duration": partial(re.fullmatch, _DURATION),
    "email": partial(re.fullmatch, _EMAIL),
    "idn-email": partial(re.fullmatch, _EMAIL),
    "uri": _url,
    "uuid": partial(re.fullmatch, _UUID),
    **{f"uuid{version}": partial(_uuid, version) for version in range(1, 9)},
    "ipvanyaddress": ipaddress.ip_address,
    "ipvanyinterface": ipaddress.ip_interface,
    "ipvanynetwork": ipaddress.ip_network,
    "ipv4interface": ipaddress.IPv4Interface,
    "ipv6interface": ipaddress.IPv6Interface,
    "ipv4network": ipaddress.IPv4Network,
    "ipv6network": ipaddress.IPv6Network,
    "regex": lambda text: compiled(text, in_schema=True),
}


def conforms(text: str, name: str) -> bool:
    try:
        return bool(FORMATS[name](text))
    except (ValueError, ParamlabError):
        return False
