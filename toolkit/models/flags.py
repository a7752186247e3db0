"""The models that a command's flags name."""

from collections import Counter
from collections.abc import Sequence
from inspect import signature
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files import Json, parse_yaml
from toolkit.models.model import Model

_PAIRS = {"--set": "NAME=VALUE, as in temperature=0", "--header-env": "NAME=VAR, as in x-team=TEAM_ID"}
_SECRETS = ("--api-key-env", "--header-env")
NOT_SENT = signature(Model.__init__).parameters.keys() - {"label", "settings"}


class _Given(NamedTuple):
    flag: str
    name: str  # of the setting or header, if it is one
    value: Any
    owner: int  # the place of the --model before it, or -1


def models_from(flags: Sequence[tuple[str, Any]]) -> list[Model]:
    """A flag that is given once is for every model. Given more often, each is for the --model before it."""
    names: list[str] = []
    given = []
    for flag, value in flags:
        if flag == "--model":
            names.append(value)
        else:
            given.append(_Given(flag, *_named(flag, value), owner=len(names) - 1))
    times = Counter((each.flag, each.name) for each in given)
    # With no --base-url, --api chooses the provider.
    address_flag = "--base-url" if times["--base-url", ""] else "--api"
    has_several_addresses = times[address_flag, ""] > 1
    if len(names) > 1:
        _refuse_unclear_address(given, times, address_flag)

    def is_shared(each: _Given) -> bool:
        would_leak = each.flag in _SECRETS and has_several_addresses
        return len(names) < 2 or (times[each.flag, each.name] == 1 and not would_leak)

    for each in given:
        if each.owner < 0 and not is_shared(each):
            raise ParamlabError(f"which model is {each.flag} for? Give it after that --model.")
    models = [
        Model(name or None, **_keywords([each for each in given if is_shared(each) or each.owner == place]))
        for place, name in enumerate(names or [""])
    ]
    for each in given:
        meant = models if is_shared(each) else [models[each.owner]]
        if each.flag == "--base-url" and each.value and all(model.is_local for model in meant):
            raise ParamlabError("`local` runs on this computer, so it takes no --base-url. Name a model served there.")
    return models


def _refuse_unclear_address(given: list[_Given], times: Counter[tuple[str, str]], address_flag: str) -> None:
    """An address that follows one model reads as that model's alone, but would get the other models' own keys."""
    addresses = [each for each in given if each.flag == address_flag]
    if len(addresses) != 1 or addresses[0].owner < 0:
        return
    if any(times[each.flag, each.name] > 1 for each in given if each.flag in _SECRETS):
        raise ParamlabError(
            f"the models have keys or headers of their own, so which is {address_flag} for? "
            "Give it before the first --model for them all, or after each. An empty value is the default."
        )


def _named(flag: str, text: Any) -> tuple[str, Any]:
    if flag not in _PAIRS:
        return "", text
    name, equals, value = text.partition("=")
    if not equals:
        raise ParamlabError(f"{flag} takes {_PAIRS[flag]}.")
    if flag == "--set" and name in NOT_SENT:
        raise ParamlabError(f"--set does not take `{name}`, which is no setting to send. See --help for the flags.")
    return name.lower() if flag == "--header-env" else name, value


def _keywords(given: list[_Given]) -> Json:
    """An empty value is left out, which is how one model goes without what another has."""
    keywords: Json = {"headers_env": {}}
    for flag, name, value, _ in given:
        if value == "":
            continue
        if flag == "--set":
            keywords[name] = value if name == "label" else parse_yaml(value)
        elif flag == "--header-env":
            keywords["headers_env"][name] = value
        else:
            keywords[flag.removeprefix("--").replace("-", "_")] = value
    return keywords
