"""Tools, samples and variants together. A suite never changes: each edit returns a new one."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from toolkit.errors import ParamlabError, ServiceError, located, refuse_unknown
from toolkit.files import Json, read_bytes
from toolkit.files.parse import as_json
from toolkit.messages import foreign_part, is_system, transcript
from toolkit.preview import Previews
from toolkit.preview.trigger import without_secrets
from toolkit.schema.dialects import render_prompt, tool_from
from toolkit.schema.offer import Offer
from toolkit.schema.tool import Tool, find
from toolkit.schema.validation import faults
from toolkit.schema.variant import BASELINE, SYSTEM, Edits, Variant
from toolkit.suite import renaming
from toolkit.suite.answer_key import AnswerKey, expected_values
from toolkit.suite.files import SuiteFiles, read_variant
from toolkit.suite.folder import Folder, save_new
from toolkit.suite.groups import drawn, group_numbers
from toolkit.suite.importing import imported, unread_notice
from toolkit.suite.logs import not_read
from toolkit.suite.sample import Sample, checked_results, identified
from toolkit.suite.sources import FOLLOWS, read_source, refreshed
from toolkit.words import first_lines, unused

SETTINGS = ("system", FOLLOWS, "presence_only", "results", "trigger", "search")
_VARIANT_FILES = (".yaml", ".yml", ".json")


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Suite:
    """`Suite.load(folder)`, or `Suite(tools, samples, variants, system=...)` from Python values.

    A tool is a dict in any dialect, a framework's tool object, a typed function or a pydantic model. A sample is a
    dict, as in samples.jsonl.
    """

    name: str
    tools: tuple[Tool, ...]
    samples: tuple[Sample, ...]
    variants: dict[str, Variant]  # less the baseline
    settings: Json  # as in suite.yaml
    documents: list[Json]
    prompt: str | None  # the body of a Latitude file
    folder: Folder | None
    first_read: SuiteFiles | None  # the files that it was loaded from
    origins: dict[str, str]  # the path that each tool and parameter has in those, unless it is new
    first_paths: dict[str, str]  # of those that were renamed, whether or not any file has them
    _was_checked: bool

    def __init__(
        self,
        tools: Iterable[Any],
        samples: Iterable[Sample | Json] = (),
        variants: Mapping[str, Edits] | None = None,
        *,
        name: str = "suite",
        documents: Sequence[Json] = (),
        prompt: str | None = None,
        check: bool = True,
        **settings: Any,
    ) -> None:
        own = vars(self)
        own.update(name=name, documents=list(documents), prompt=prompt, samples=identified(samples))
        own.update(folder=None, first_read=None, origins={}, first_paths={}, _was_checked=check)
        own["tools"] = _distinct(tuple(map(tool_from, tools)))
        own["settings"] = self._checked_settings(settings)
        own["variants"] = {name: self._variant(name, edits) for name, edits in (variants or {}).items()}
        if check:
            self.check()

    @classmethod
    def load(cls, path: str | Path, *, check: bool = True) -> "Suite":
        """Read a suite's folder. With `check=False`, faulty labels are let in, so that they can be mended."""
        suite = cls.of_files(SuiteFiles.read(Path(path).expanduser()))
        if doubtful := [sample.place for sample in suite.samples if sample.is_doubtful]:
            warnings.warn(
                f'{doubtful[0]}: its label, "no call", was accepted from a logged reply that may have been a call '
                f"({len(doubtful)} such in all). Correct each, or give it a `note` if it is right.",
                stacklevel=2,
            )
        # A history that cannot be sent stops a run, but not the opening of a suite that was saved with it.
        return suite.check() if check and suite.faults else suite

    @classmethod
    def from_source(cls, source: Any) -> "Suite":
        """From a file's path, "FILE.py[:NAME]", an `McpServer`, a framework's object or a list of tools."""
        found = read_source(source)
        return cls(found.file.tools, found.samples, prompt=found.file.prompt, check=False, **found.settings)

    @classmethod
    def of_files(cls, files: SuiteFiles) -> "Suite":
        tools, prompt = files.tools_file.tools, files.tools_file.prompt
        samples, settings, documents = files.samples_file.samples, files.mapping("suite"), files.documents()
        suite = cls(tools, samples, name=files.home.name, documents=documents, prompt=prompt, check=False)
        with located(files.place("suite")):
            suite.settings.update(suite._checked_settings(settings))
        for name, edits in files.mapping("variants").items():
            try:
                suite.variants[name] = suite._variant(name, {} if edits is None else edits)
            except ParamlabError as error:
                for path, edit in edits.items() if isinstance(edits, dict) else ():  # to name the very line
                    with located(files.place("variants", name, path)):
                        Variant.of(name, {path: edit}, tools)
                raise ParamlabError(f"{files.place('variants', name)}: {error}") from None
        origins = {path: path for tool in tools for path in tool.paths}
        vars(suite).update(folder=Folder(files, suite), first_read=files, origins=origins)
        return suite

    def __repr__(self) -> str:
        tools, drafts = ", ".join(tool.name for tool in self.tools[:5]), sum(each.is_draft for each in self.samples)
        return (
            f"<Suite {self.name!r}: {tools}{', ...' if len(self.tools) > 5 else ''}; {len(self.samples)} samples"
            f"{f' ({drafts} drafts)' if drafts else ''}; variants {', '.join([BASELINE, *self.variants])}>"
        )

    def written(self) -> Json:
        """The contents as plain data, which `Suite(**data)` reads back."""
        return {
            "name": self.name,
            "tools": [tool.written() for tool in self.tools],
            "samples": [sample.written() for sample in self.samples],
            "variants": {name: variant.written() for name, variant in self.variants.items()},
            "documents": self.documents,
            "prompt": self.prompt,
            **self.settings,
        }

    # What follows from the contents

    @cached_property
    def tools_by_name(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in self.tools}

    @cached_property
    def answer_key(self) -> AnswerKey:
        return AnswerKey(self.tools)

    @cached_property
    def previews(self) -> Previews:
        return Previews(self.tools, self.settings, self.documents)

    @cached_property
    def presence_only(self) -> frozenset[str]:
        """The full paths of the leaves that are scored only on being given."""
        paths = self.settings.get("presence_only", ())
        return frozenset(leaf.path for path in paths for leaf in find(self.tools, path)[1].leaves)

    @cached_property
    def groups(self) -> dict[str, int]:
        """The number of each sample's group, by its id."""
        return group_numbers(self.samples)

    @cached_property
    def held_out(self) -> set[str]:
        """The ids of the samples tagged `held-out`, and of the rest of their groups."""
        held = {self.groups[sample.id] for sample in self.samples if sample.is_held_out}
        return {name for name, group in self.groups.items() if group in held} if held else set()

    @cached_property
    def wordings(self) -> dict[str, str]:
        """The baseline's words at each path that a variant can reword, the system prompt included."""
        descriptions = {path: tool.description_at(path) for tool in self.tools for path in tool.paths}
        return {SYSTEM: self.settings.get("system", ""), **descriptions}

    @cached_property
    def own_system(self) -> set[str]:
        """The ids of the samples to run that have a system message, so that no other system prompt reaches them."""
        return {each.id for each in self.samples if not each.skip and any(map(is_system, self._own_messages(each)))}

    @property
    def recorded(self) -> "Suite":
        """The suite as a run's files and tables have it: with no secret that was typed into a trigger."""
        if "trigger" not in self.settings:
            return self
        return self.with_settings(trigger=without_secrets(self.settings["trigger"], self.tools))._with(folder=None)

    @cached_property
    def fingerprint(self) -> str:
        return sha256(ascii(self.recorded.written()).encode()).hexdigest()[:12]

    def variant(self, name: str) -> Variant:
        refuse_unknown([name], [BASELINE, *self.variants], "variant")
        return self.variants.get(name, Variant(BASELINE))

    def variant_from(self, source: str | Path) -> Variant:
        """A variant by its name, or the one in a file such as out/improved.yaml."""
        if isinstance(source, str) and (source in self.variants or not source.lower().endswith(_VARIANT_FILES)):
            return self.variant(source)
        name, edits = read_variant(Path(source).expanduser())
        with located(source):
            return self._variant(self.free_name(name, edits), edits)

    def rewords_system(self, variant: Variant) -> bool:
        """One that only repeats the suite's prompt, as it does once a like one is adopted, changes nothing there."""
        return variant.system not in (None, self.settings.get("system", ""))

    def conversation(self, sample: Sample, system: str | None = None) -> list[Json]:
        """All the messages that a model gets for a sample. `system` is a variant's prompt, in place of the suite's."""
        messages = self._own_messages(sample)
        system = self.settings.get("system") if system is None else system
        if system and not any(map(is_system, messages)):
            return [{"role": "system", "content": system}, *messages]
        return messages

    def _own_messages(self, sample: Sample) -> list[Json]:
        messages = sample.messages
        if self.prompt and (sample.vars or not any(map(is_system, messages))):
            messages = [*render_prompt(self.prompt, sample.vars), *messages]
        elif not messages:
            raise ParamlabError("it has `vars`, but the suite has no prompt file to fill. Give it `messages`.")
        return messages

    def lookups(self, sample: Sample) -> Json:
        """The result of each tool that a model may call on its way to a sample's answer."""
        results = self.settings.get("results", {}) | sample.results
        label = sample.proposed if sample.is_draft else sample.expect  # so that accepting a draft changes no request
        if not results or label == ():
            return {}
        tested = self._tools_of(sample)
        return {tool: result for tool, result in results.items() if tool not in tested and sample.offers(tool)}

    def transcript(self, sample: Sample, then: Sequence[Json] = ()) -> str:
        """What was said in a sample, and `then` after it, as plain text."""
        messages = self.conversation(sample) if sample.vars and self.prompt else sample.messages
        return transcript([each for each in (*messages, *then) if not is_system(each)] or messages)

    def coverage(self) -> dict[str, list[Any]]:
        """For each leaf parameter, the values that the labels expect, less those of skipped samples."""
        values: dict[str, list[Any]] = {leaf.path: [] for tool in self.tools for leaf in tool.root.leaves}
        for call in (call for sample in self.samples if not sample.skip for call in sample.expect or ()):
            if tool := self.tools_by_name.get(call.tool):
                for parameter, value in expected_values(tool.root, call.arguments, matchers=True):
                    values.get(parameter.path.removesuffix("[]"), []).append(value)
        return values

    # Checking

    @cached_property
    def faults(self) -> list[str]:
        """Those of the schemas or, if they are sound, of the labels or, if those are too, of the variants."""
        in_tools = [f"{self._place('tools')}{path}: {fault}" for tool in self.tools for path, fault in faults(tool)]
        return in_tools or list(self._faulty_labels()) or list(self._faulty_variants())

    @cached_property
    def problems(self) -> list[str]:
        """Everything that stands in the way of a run: a fault, or a history in a form that models do not take."""
        return self.faults or [
            f"{sample.place}: {not_read(sample.messages, found)} Or give the sample `skip`."
            for sample in self.samples
            if not sample.skip and (found := foreign_part(sample.messages))
        ]

    @property
    def was_sound(self) -> bool:
        """Whether it had no fault when it was last read or saved, or else when it was made."""
        return not self.folder.saved.faults if self.folder else self._was_checked

    def check(self) -> "Suite":
        if self.problems:
            raise ParamlabError(first_lines(self.problems))
        return self

    def check_sample(self, sample: Sample) -> None:
        """Refuse one whose label does not fit the tools, or whose `vars` do not fill the prompt."""
        if not sample.skip:
            self.answer_key.check(sample)
        if sample.vars or self.prompt:
            with suppress(ServiceError):  # the prompt's engine is not installed, which is no fault of the sample
                self.conversation(sample)

    def _faulty_labels(self) -> Iterator[str]:
        for sample in self.samples:
            try:
                self.check_sample(sample)
            except ParamlabError as error:
                yield f"{sample.place}: {error}"

    def _faulty_variants(self) -> Iterator[str]:
        for name, variant in self.variants.items():
            try:
                if variant.stated != variant.changes:  # a `*.name` may have reached a parameter that it does not suit
                    Variant.of(name, variant.stated, self.tools)
                offer = Offer(self.tools, variant)
                if broken := [fault for tool in offer.edited if tool not in self.tools for fault in faults(tool)]:
                    raise ParamlabError(": ".join(broken[0]))
                self.answer_key.check_variant(offer, [sample for sample in self.samples if not sample.skip])
            except ParamlabError as error:
                yield f"{self._place('variants', name)}variant {name!r}: {error}"

    def _place(self, role: str, *keys: str) -> str:
        return f"{self.folder.files.place(role, *keys)}: " if self.folder else ""

    # Editing

    def with_variant(self, name: str, edits: Edits) -> "Suite":
        """Add a variant, or replace the one of that name."""
        return self._with(variants=self.variants | {name: self._variant(name, edits)})

    def free_name(self, wanted: str, edits: Edits) -> str:
        """The name for a variant that replaces no other. If one has these very edits already, it is that one's."""
        own = self._variant(wanted, edits).stated
        for name, variant in self.variants.items():
            if variant.stated == own:
                return name
        return unused(wanted, self.variants, "-")

    def without_variant(self, name: str) -> "Suite":
        refuse_unknown([name], self.variants, "variant")
        return self._with(variants={key: variant for key, variant in self.variants.items() if key != name})

    def with_samples(self, samples: Iterable[Sample | Json]) -> "Suite":
        """These samples in place of the present ones."""
        return self._with(samples=identified(samples))

    def add_samples(self, source: str | Path | Iterable[Sample | Json]) -> "Suite":
        """Add samples, or the new ones of a file in any format. A log gives drafts, and warns of unread lines."""
        if isinstance(source, str | Path):
            found = imported(self, str(path := Path(source).expanduser()), read_bytes(path))
            if found.unread and not found.is_log:
                raise ParamlabError(str(found.unread[0]))
            if found.unread:
                warnings.warn(unread_notice(found.unread), stacklevel=2)
            source = found.samples
        return self.with_samples([*self.samples, *source])

    def accept(self, *ids: str) -> "Suite":
        """Make these drafts' proposed calls their labels. With no ids, all that the schema allows, unless skipped."""
        proposals = {sample.id: sample for sample in self.samples if sample.is_draft and sample.proposed is not None}
        refuse_unknown(ids, proposals, "draft with a proposal,")
        accepted = {}
        for draft in [proposals[each] for each in ids] or [each for each in proposals.values() if not each.skip]:
            sample = draft.accepted()
            try:
                with located(sample.place):
                    self.answer_key.check(sample)
                accepted[sample.id] = sample
            except ParamlabError:
                if ids:
                    raise
        return self.with_samples(accepted.get(sample.id, sample) for sample in self.samples)

    def with_settings(self, **settings: Any) -> "Suite":
        """Change what suite.yaml holds. None removes a setting."""
        new = self._with(settings=self._checked_settings(self.settings | settings))
        if self.folder and "search" in settings:  # it may name another of the folder's files
            return new._with(documents=self.folder.documents(new.settings) or self.documents)
        return new

    def with_tools(self, tools: Iterable[Any]) -> "Suite":
        """These tools in place of the present ones. Variants' edits to parameters that are gone go too."""
        new = tuple(map(tool_from, tools))
        return self._with(tools=new, **renaming.after_replacement(self, new))

    def with_source(self, source: Any, *, check: bool = True) -> "Suite":
        """The source's tools as they are now. With `check`, a label or variant that no longer fits is refused."""
        return refreshed(self, read_source(source), check=check)

    def replaced_by(self, other: "Suite", origins: dict[str, str]) -> "Suite":
        """Another's contents as an edit of this suite, with the path that each of its parameters has in the files."""
        contents = ("name", "tools", "samples", "variants", "settings", "documents", "prompt")
        return self._with(**{name: getattr(other, name) for name in contents}, origins=origins)

    def edit(self, edits: Edits) -> "Suite":
        """Change the baseline itself. Renames carry over into the samples, the variants and the settings."""
        variant = Variant.of("edit", as_json(edits), self.tools)
        edited = self._with(**renaming.after_edit(self, Offer(self.tools, variant)))
        return edited if variant.system is None else edited.with_settings(system=variant.system or None)

    def renamed_like(self, other: "Suite") -> "Suite":
        """With the names that its tools and parameters have in another edit of the same suite, where they fit."""
        renames = renaming.renames_between(self, other)
        with suppress(ParamlabError):
            return self.edit(renames) if renames else self
        return self

    def adopt(self, name: str | Path) -> "Suite":
        """Make a variant the new baseline. `diff()` then shows the change to the files, and `save()` makes it."""
        found = self.variant_from(name)
        is_own = found.name in (*self.variants, BASELINE)
        return (self.without_variant(found.name) if is_own else self).edit(found.stated)

    def select(
        self,
        *,
        variants: Sequence[str] | None = None,
        tags: Sequence[str] = (),
        tools: Sequence[str] = (),
        limit: int | None = None,
    ) -> "Suite":
        """A part of the suite, with every tool. `limit` keeps the first samples. The baseline always stays."""
        tags, tools = _several(tags), _several(tools)
        refuse_unknown(tags, dict.fromkeys(tag for sample in self.samples for tag in sample.tags), "tag")
        refuse_unknown(tools, self.tools_by_name, "tool")
        if limit is not None and limit < 1:
            raise ParamlabError("the limit must be 1 or more.")
        samples = [
            sample
            for sample in self.samples
            if (not tags or set(tags) & set(sample.tags)) and (not tools or set(tools) & self._tools_of(sample))
        ]
        chosen = self.variants if variants is None else {name: self.variant(name) for name in _several(variants)}
        others = {name: each for name, each in chosen.items() if name != BASELINE}
        return self._part(samples[:limit])._with(variants=others)

    def split(self, share: float = 0.5, seed: int = 0) -> tuple["Suite", "Suite"]:
        """The samples to tune on and those held out, in whole groups: any tagged `held-out`, or else a random share."""
        held = self.held_out or drawn(self.samples, self.groups, share, seed)
        return (
            self._part([sample for sample in self.samples if sample.id not in held]),
            self._part([sample for sample in self.samples if sample.id in held]),
        )

    # Saving

    @property
    def unsaved(self) -> bool:
        return not self.folder or not self.folder.holds(self)

    def diff(self) -> str:
        """What `save()` would change in each file, and what the tools' dialect would not keep."""
        return self._home().diff(self)

    def save(
        self, path: str | Path | None = None, *, dialect: str | None = None, lossy: bool = False, check: bool = True
    ) -> "Suite":
        """Make the edits in the suite's own files, or write a new folder at `path`.

        Nothing is written unless it reads back as this suite. Tools that their dialect cannot express are refused:
        choose another `dialect`, or allow the loss with `lossy`. So are faults in a suite that had none, unless
        `check=False`.
        """
        if path is not None and not (self.folder and Path(path).expanduser().resolve() == self.folder.path):
            return save_new(self, Path(path).expanduser(), dialect, lossy=lossy, check=check)
        self._home().save(self, dialect, lossy=lossy, check=check)
        return self

    def _home(self) -> Folder:
        if not self.folder:
            raise ParamlabError('this suite has no folder yet. Name one, as in `suite.save("my-suite")`.')
        return self.folder

    # Inner workings

    def _with(self, **changes: Any) -> "Suite":
        new = object.__new__(Suite)
        kept = [*(field.name for field in fields(self)), *(() if "tools" in changes else ("answer_key",))]
        vars(new).update({name: getattr(self, name) for name in kept}, **changes)
        if not _distinct(new.tools) and self.tools:
            raise ParamlabError("a suite needs at least one tool.")
        return new

    def _part(self, samples: Sequence[Sample]) -> "Suite":
        """With no folder, since saving a part over the whole would lose the rest."""
        return self._with(samples=tuple(samples), folder=None, _was_checked=False)

    def _tools_of(self, sample: Sample) -> set[str]:
        calls = sample.expect or sample.proposed or ()
        return {call.tool for call in calls} | {find(self.tools, path)[0].name for path in sample.ask}

    def _variant(self, name: str, edits: Edits) -> Variant:
        if name == BASELINE or not isinstance(name, str) or not name.strip():
            raise ParamlabError(f"a variant cannot be named {name!r}: the unedited tools are the {BASELINE}.")
        with located(f"variant {name!r}"):
            variant = Variant.of(name, as_json(edits), self.tools)
            variant.apply(self.tools)
        return variant

    def _checked_settings(self, settings: Json) -> Json:
        refuse_unknown(settings, SETTINGS, "setting")
        settings = {key: as_json(value) for key, value in settings.items() if value is not None}
        if not isinstance(settings.get("system", ""), str):
            raise ParamlabError("`system` is text. Put it in quotes.")
        if not isinstance(settings.get(FOLLOWS, True), bool):
            raise ParamlabError(f"`{FOLLOWS}` is true or false.")
        if "presence_only" in settings:
            paths = settings["presence_only"]
            paths = paths if isinstance(paths, list) else [paths]
            settings["presence_only"] = [find(self.tools, str(path))[1].path for path in paths]
        if "results" in settings:
            names = checked_results(settings["results"])
            with located("`results`"):
                refuse_unknown(names, self.tools_by_name, "tool")
        return settings


def _distinct(tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
    if len({tool.name for tool in tools}) < len(tools):
        raise ParamlabError("two tools have the same name. Rename one.")
    return tools


def _several(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def preview_call(suite: Suite, tool: str, arguments: Json) -> Json:
    """The `payload` that a call would send and the `search` that it would make. Empty if the tool has neither."""
    refuse_unknown([tool], suite.tools_by_name, "tool")
    if not isinstance(arguments, dict):
        raise ParamlabError("`arguments` is an object of names and values.")
    return suite.previews.of(tool, arguments)
