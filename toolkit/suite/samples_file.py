"""A file of samples in any format, and the same file once the samples are edited."""

import json
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, zip_longest
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError, located
from toolkit.files import Json
from toolkit.files.parse import as_json
from toolkit.schema.tool import Tool
from toolkit.suite.formats import Records, format_named
from toolkit.suite.logs import Log, Spot, format_of, is_labelled, is_logged, not_read
from toolkit.suite.sample import Change, Changes, Sample, identified
from toolkit.suite.spreadsheet import is_workbook
from toolkit.words import unused


class Unread(NamedTuple):
    file: str
    place: str  # such as "line 3" or "row 7"
    cause: str

    def __str__(self) -> str:
        return f"{self.file}: {self.place}: {self.cause}"


class Reading:
    """What some files' records hold: samples, and logs. A bad record stops none of the others."""

    def __init__(self, files: Iterable[tuple[str, Records]]) -> None:
        self.log, self.has_log = Log(), False
        self._others: list[tuple[Spot, Any]] = []
        numbers = count()
        for name, records in files:
            with located(name):
                for place, record in records:
                    spot = Spot(next(numbers), name, place)
                    if is_logged(record):
                        self.has_log = True
                        self.log.add(spot, record)
                    else:
                        self._others.append((spot, record))

    def samples(self, tools: Sequence[Tool]) -> tuple[list[tuple[Spot, Sample]], dict[Spot, str]]:
        """The samples in the order of their records, and why each other record gave none."""
        found, unread = [], {}
        ids: set[str] = set()
        for spot, record in self._others:
            try:
                found.append((spot, _sample(record, str(spot))))
            except ParamlabError as error:
                unread[spot] = str(error)
        for spot, draft in self.log.drafts(tools):
            draft["id"] = free_id(draft["id"], ids)
            ids.add(draft["id"])
            try:
                found.append((spot, Sample.of(draft, str(spot))))
            except ParamlabError as error:
                unread[spot] = str(error)
        return sorted(found, key=lambda each: each[0].number), unread | self.log.unread


def free_id(wanted: str, taken: Container[str]) -> str:
    return unused(wanted, taken, ".")


def in_order(unread: Mapping[Spot, str]) -> list[Unread]:
    return [Unread(spot.file, spot.place, unread[spot]) for spot in sorted(unread)]


def _whole(name: str, data: bytes, tools: Sequence[Tool]) -> tuple[list[tuple[int | None, Sample]], bool]:
    """Each sample with the number of its record, which a log's draft has not, and whether any record is a log's."""
    with located(name):
        records = list(format_named(name).read(data, tools))
    reading = Reading([(name, iter(records))])
    found, unread = reading.samples(tools)
    if unread:
        raise ParamlabError(str(in_order(unread)[0]))
    numbered = [(None if is_logged(records[spot.number][1]) else spot.number, sample) for spot, sample in found]
    return numbered, reading.has_log


def _sample(record: Any, where: str) -> Sample:
    if isinstance(record, ParamlabError):
        raise record
    try:
        return Sample.of(record, where)
    except ParamlabError:
        if format_of(suspect := record.get("messages") if is_labelled(record) else record):
            raise ParamlabError(not_read(suspect)) from None
        raise


class SamplesFile:
    def __init__(self, name: str, data: bytes, tools: Sequence[Tool]) -> None:
        self.name, self.data, self._tools = name, data, tools
        self._read, self._has_log = _whole(name, data, tools) if data else ([], False)
        self.samples = identified(sample for _, sample in self._read)

    @property
    def keeps_all(self) -> bool:
        """Not so for a log, which has more than its drafts, nor for a workbook, which loses charts and formulas."""
        return not is_workbook(self.name) and not self._has_log

    def holding(self, samples: Sequence[Sample], tools: Sequence[Tool], paths: Mapping[str, str]) -> "SamplesFile":
        """The file with these samples, for these tools. `paths` has today's path of each parameter that remains."""
        if not any(misread(samples, self.samples)):
            with suppress(ParamlabError):  # since the tools say how cells are read, it may have to change even so
                as_it_is = self if tools == self._tools else SamplesFile(self.name, self.data, tools)
                if not any(misread(samples, as_it_is.samples)):
                    return as_it_is

        def written(in_full: Collection[str]) -> SamplesFile:
            changes = Changes(list(self._changes(samples, in_full)), self._tools, tools, paths)
            with located(self.name):
                data = format_named(self.name).write(self.data, changes)
            return SamplesFile(self.name, data, tools)

        # What a record leaves to be inferred, such as the type of a bare YAML value, may now be inferred otherwise.
        patched = written(in_full=())
        unclear = {sample for sample, _ in misread(samples, patched.samples)}
        return written(in_full=unclear) if unclear else patched

    def _changes(self, samples: Sequence[Sample], in_full: Collection[str]) -> Iterator[Change]:
        known = {named.id: (number, as_read) for named, (number, as_read) in zip(self.samples, self._read, strict=True)}
        for position, sample in enumerate(samples, 1):
            number, old = known.get(sample.id, (None, Sample()))
            after = sample.written() if sample is old else _record(sample)
            if not old.id and sample.id == f"#{position}":  # its position gives it that id
                del after["id"]
            if number is None or sample.id in in_full:
                yield Change(number, None, after)
            else:
                yield Change(number, after if sample is old else old.written(), after)


def misread(samples: Sequence[Sample], read: Sequence[Sample]) -> Iterator[tuple[str, str]]:
    """The id of each sample that was read as something else, and the first key that differs."""
    for ours, theirs in zip_longest(samples, read, fillvalue=Sample()):
        if ours is not theirs and (ours != theirs or repr(ours.expect) != repr(theirs.expect)):  # to Python, true is 1
            meant, found = _comparable(ours), _comparable(theirs)
            if keys := [key for key in meant | found if meant.get(key) != found.get(key)]:
                yield ours.id or theirs.id, keys[0]


def _record(sample: Sample) -> Json:
    with located(sample.place):
        record: Json = as_json(sample.written())
    return record


def _comparable(sample: Sample) -> Json:
    """As reading would complete it, and less the spacing of its note, which a table does not keep."""
    data = Sample.of(_record(sample)).written() if sample.id else {}
    data["note"] = data.get("note", "").split()
    return {key: json.dumps(value, sort_keys=True) for key, value in data.items()}
