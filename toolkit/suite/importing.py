"""What files would add to a suite: the new samples, how many it has already, and the rows that cannot be taken."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.files.disk import MAX_FILE_BYTES, refuse_too_large
from toolkit.files.parse import opening, uncollected
from toolkit.messages import foreign_part, is_system
from toolkit.schema.tool import Tool
from toolkit.suite.formats import FORMATS, Records, format_named, json_record, lenient_text
from toolkit.suite.logs import not_read
from toolkit.suite.logs.forms import is_message
from toolkit.suite.sample import Sample
from toolkit.suite.samples_file import Reading, Unread, free_id, in_order
from toolkit.words import counted, first_lines

if TYPE_CHECKING:
    from toolkit.suite.suite import Suite

LOG_SUFFIXES = (".jsonl", ".ndjson", ".json", ".log", ".txt")
SUFFIXES = tuple(dict.fromkeys([*FORMATS, *LOG_SUFFIXES]))


class Imported(NamedTuple):
    samples: list[Sample]  # new and sound, with ids that are free in the suite, or none
    known: int  # how many are in the suite already
    unread: list[Unread]
    is_log: bool


def imported(suite: "Suite", name: str, data: bytes) -> Imported:
    """A file that cannot be opened at all, such as a table with an unknown column, is an error."""
    return imported_together(suite, {name: data})


@uncollected()
def imported_together(suite: "Suite", files: Mapping[str, bytes]) -> Imported:
    """A batch's requests and results, or the links of a chain of responses, may be in different files."""
    reading = reading_of(files, suite.tools)
    found, unread = reading.samples(suite.tools)
    system = None if suite.prompt else suite.settings.get("system")
    ids = {sample.id for sample in suite.samples}
    logged = {_logged_as(sample) for sample in suite.samples if sample.id.startswith("log-")}
    present: dict[str, list[Sample]] = defaultdict(list)
    for sample in suite.samples:
        present[_said(sample, system)].append(sample)
    new: list[Sample] = []
    known = indexed = 0
    for position, (spot, sample) in enumerate(found):
        if position and spot.file != found[position - 1][0].file:  # one file may repeat itself, but not another
            for earlier in new[indexed:]:
                present[_said(earlier, system)].append(earlier)
            indexed = len(new)
        try:
            is_logged_again = sample.is_draft and _logged_as(sample) in logged
            if is_logged_again or _is_among(sample, present.get(_said(sample, system), [])):
                known += 1
                continue
            suite.check_sample(sample)
            if not sample.skip and (part := foreign_part(sample.messages)):
                raise ParamlabError(not_read(sample.messages, part))
        except ParamlabError as error:
            unread[spot] = str(error)
            continue
        sample = without_prompt(sample, system) if sample.source == "log" else sample
        new.append(replace(sample, id=sample.id and free_id(sample.id, ids)))
        ids.update(filter(None, [new[-1].id]))
    return Imported(new, known, in_order(unread), reading.has_log)


def reading_of(files: Mapping[str, bytes], tools: Sequence[Tool]) -> Reading:
    return Reading((name, _records(name, data, tools)) for name, data in files.items())


def unread_notice(unread: Sequence[Unread], most: int = 10) -> str:
    return f"{counted(len(unread), 'line')} could not be read:\n{first_lines(unread, most)}"


def common_prompt(samples: Sequence[Sample]) -> str:
    """The system prompt of most samples. Nothing if any has none, since that one would then be sent it."""
    if not samples or not all(any(map(is_system, sample.messages)) for sample in samples):
        return ""
    [(prompt, times)] = Counter(map(_prompt, samples)).most_common(1)
    return prompt if times * 2 > len(samples) else ""


def without_prompt(sample: Sample, system: str | None) -> Sample:
    """Less a system prompt that is the suite's, so that a variant's can take its place."""
    return replace(sample, messages=sample.messages[1:]) if system and _prompt(sample) == system else sample


def _prompt(sample: Sample) -> str:
    prompts = list(filter(is_system, sample.messages))
    is_plain = len(prompts) == 1 and is_system(sample.messages[0]) and isinstance(prompts[0].get("content"), str)
    return prompts[0]["content"] if is_plain else ""


def _said(sample: Sample, system: str | None) -> str:
    return repr((without_prompt(sample, system).messages, sample.vars))


def _logged_as(sample: Sample) -> tuple[str, str]:
    """A logged turn is known though its history was edited since. Older ids had a shorter hash."""
    return re.sub(r"^(log-\w{8})\w{4}", r"\1", sample.id), sample.last_words


def _is_among(sample: Sample, same: list[Sample]) -> bool:
    """Whether samples of the same conversation have all that this one would bring."""
    if sample.is_draft:
        return any(sample.proposed is None or not each.is_draft or each.proposed is not None for each in same)
    labelled = [each for each in same if not each.is_draft and each.says_the_same(sample)]
    if labelled and all((each.expect, each.ask) != (sample.expect, sample.ask) for each in labelled):
        raise ParamlabError(f"the suite has it with another label, at {labelled[0].place}. Change it there.")
    return bool(labelled)


def _records(name: str, data: bytes, tools: Sequence[Tool]) -> Records:
    """As a suite's own file is read, and also as programs write their logs."""
    suffix = PurePath(name).suffix.lower()
    refuse_too_large(len(data))
    if suffix == ".csv" and re.match(rb"(?=.*\btrace_?[iI]d\b)(?=.*\binputs?\b)(?!.*\bmessages?\b)", data):
        csv.field_size_limit(MAX_FILE_BYTES)
        rows = csv.DictReader(io.StringIO(lenient_text(data), newline=""))
        records = [(f"row {number}", row) for number, row in enumerate(rows, 2)]
    elif suffix not in LOG_SUFFIXES or (suffix == ".json" and opening(lenient_text(data[:10_000])) != "{"):
        records = list(format_named(name).read(data, tools))
    elif re.search(r'\n\{[ \r]*\n[ \t]*"', "\n" + (text := lenient_text(data)).lstrip()):
        records = list(_indented(text))
    else:
        records = list(FORMATS[".jsonl"].read(data, tools))
    if records and all(is_message(record) for _, record in records):  # the file is one conversation
        conversation: list[Json] = [record for _, record in records]
        yield records[0][0], conversation
    else:
        yield from records


def _indented(text: str) -> Records:
    """Objects of several lines each, as on a console."""
    line = 1
    for part in re.split(r"(?m)(?<=^\}\n)|(?<=^\}\r\n)|^(?=\{)", text):
        if part.strip():
            yield json_record(part, line)
        line += part.count("\n")
