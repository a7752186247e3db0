"""Rules about whether a description and its schema say the same."""

import re

from toolkit.files import to_json
from toolkit.schema.lint import claims
from toolkit.schema.lint.finding import Note, Notes, Rules, each
from toolkit.schema.tool import Parameter

_OTHER_DAY_FORMAT = re.compile(r"\b(?:(?:DD[-/.]MM|MM[-/.]DD)[-/.]YY(?:YY)?|YYYY[/.]MM[/.]DD|YYYYMMDD)\b", re.I)
_SAYS_REQUIRED = re.compile(r"\(required\)|(?:^|\. )required(?:[.:]|$)", re.I)
_SAYS_OPTIONAL = re.compile(r"\(optional[),]|(?:^|\. )optional(?:[.:]|$)", re.I)


def contradicted_bounds(parameter: Parameter) -> Notes:
    for keyword, stated in claims.bounds(parameter).items():
        if (actual := parameter.schema.get(keyword, stated)) != stated:
            yield Note(f"The description gives a {keyword} of {stated} and the schema {actual}. Make them agree.")


def contradicted_default(parameter: Parameter) -> Notes:
    stated, actual = claims.default(parameter), parameter.schema.get("default")
    if None not in (stated, actual) and stated != actual and str(stated).lower() != str(actual).lower():
        both = f"{to_json(stated)} and the schema {to_json(actual)}"
        yield Note(f"The description gives the default as {both}. Make them agree.")


def contradicted_enum(parameter: Parameter) -> Notes:
    allowed = [str(value).lower() for value in parameter.choices]
    if allowed and (extra := [value for value in claims.choices(parameter) if value.lower() not in allowed]):
        yield Note(f"The description offers {extra[0]!r}, which the enum forbids. Add it there, or drop it here.")


def contradicted_format(parameter: Parameter) -> Notes:
    other = _OTHER_DAY_FORMAT.search(parameter.description)
    if other and parameter.schema.get("format") == "date" and "YYYY-MM-DD" not in parameter.description.upper():
        fix = {"description": _OTHER_DAY_FORMAT.sub("YYYY-MM-DD", parameter.description)}
        yield Note(f"The description asks for {other[0]}, which `format: date` forbids. Write YYYY-MM-DD.", fix)


def contradicted_required(parameter: Parameter) -> Notes:
    if (_SAYS_OPTIONAL if parameter.required else _SAYS_REQUIRED).search(parameter.description):
        said, actual = ("optional", "required") if parameter.required else ("required", "optional")
        message = f"The description calls it {said}, and the schema makes it {actual}. Make them agree."
        yield Note(message, {"required": not parameter.required})


def unenforced_bounds(parameter: Parameter) -> Notes:
    stated = claims.bounds(parameter).items()
    if fix := {key: n for key, n in stated if not parameter.schema.keys() & {key, f"exclusive{key.title()}"}}:
        yield Note(f"Only the description has the bounds. Add {to_json(fix)} to the schema.", fix)


def unenforced_default(parameter: Parameter) -> Notes:
    if (
        not parameter.required
        and "default" not in parameter.schema
        and (stated := claims.default(parameter)) is not None
    ):
        yield Note(f"Only the description has the default. Add `default: {to_json(stated)}`.", {"default": stated})


def unenforced_enum(parameter: Parameter) -> Notes:
    if parameter.is_free_text and (offered := claims.choices(parameter)):
        yield Note(f"If these are the only values, add `enum: {to_json(offered)}`.", {"enum": offered})


RULES: Rules = {
    "contradicted-bounds": ("warning", each(contradicted_bounds)),
    "contradicted-default": ("warning", each(contradicted_default)),
    "contradicted-enum": ("warning", each(contradicted_enum)),
    "contradicted-format": ("warning", each(contradicted_format)),
    "contradicted-required": ("warning", each(contradicted_required)),
    "unenforced-bounds": ("info", each(unenforced_bounds)),
    "unenforced-default": ("info", each(unenforced_default)),
    "unenforced-enum": ("info", each(unenforced_enum)),
}
