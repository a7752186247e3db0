"""What adopting a variant would change, and making that change."""

import re
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from toolkit.adopting.sources import is_source, read_sources
from toolkit.errors import ParamlabError
from toolkit.files.disk import diff, encode, read_bytes, replacing
from toolkit.schema import dialects
from toolkit.schema.dialects.child import SECRET_NAME, without_secrets
from toolkit.suite import Suite


@dataclass(frozen=True)
class Adoption:
    """Nothing is changed until `write()`."""

    diff: str
    unplaced: list[str]  # a sentence for each edit that is left to the user
    suite: Suite = field(repr=False)  # as it is afterwards
    saves_suite: bool
    files: dict[Path, tuple[bytes, bytes]] = field(default_factory=dict, repr=False)  # as read, and as meant

    def write(self) -> Suite:
        """Write every file of the diff or, if one has changed since it was read, none."""
        with ExitStack() as replacements:  # each takes its file's place only once all are written
            for path, (old, new) in self.files.items():
                if read_bytes(path) != old:
                    raise ParamlabError(f"nothing was saved: {path} changed on disk after it was read. Try again.")
                replacements.enter_context(replacing(path)).write_bytes(new)
            if self.saves_suite:
                self.suite.save(lossy=True)  # the diff has named each loss
        return self.suite


def adoption(suite: Suite, variant: str | Path, into: str | Path | None = None, *, save_suite: bool = True) -> Adoption:
    """A variant, given by its name or its file, as a change to a tools file, to source code, or else to the suite.

    What goes into source code goes into the suite too, whose tools are a copy of that code's. With
    `save_suite=False`, `write()` only returns that suite, and the diff leaves it out.
    """
    if into is None:
        adopted = suite.adopt(variant)
        return Adoption(adopted.diff() if save_suite else "", [], adopted, save_suite)
    path = Path(into).expanduser()
    return _into_source(suite, variant, path, save_suite) if is_source(path) else _into_tools_file(suite, variant, path)


def _into_tools_file(suite: Suite, variant: str | Path, path: Path) -> Adoption:
    as_read, old = read_bytes(path), dialects.read_tools(path)
    new, losses = dialects.adopted(old, suite.variant_from(variant))
    files = {path: (as_read, encode(new.text, like=as_read))}
    return Adoption(diff(path.name, old.shown(), new.shown()), losses, suite, saves_suite=False, files=files)


def _into_source(suite: Suite, variant: str | Path, path: Path, save_suite: bool) -> Adoption:
    if not find_spec("libcst"):  # it has no wheel for a few systems
        raise ParamlabError("writing into source code needs libcst, which is not installed. Use Python 3.12 or 3.14.")
    from toolkit.adopting.placing import Placing

    sources = read_sources(path)
    placing = Placing(suite, suite.variant_from(variant), sources)
    files = {file: (sources[file], new) for file, new in placing.files().items() if new != sources[file]}
    shown = [_source_diff(file, old, new) for file, (old, new) in files.items()]
    adopted = suite.edit(placing.placed) if placing.unplaced or not placing.placed else suite.adopt(variant)
    saves_suite = bool(save_suite and suite.folder and placing.placed)
    shown += [adopted.diff()] if saves_suite else []
    return Adoption("".join(shown), placing.unplaced, adopted, saves_suite, files)


def _source_diff(file: Path, old: bytes, new: bytes) -> str:
    """A line that only stands near a change may hold a key, so it ends where one may start."""

    def shown(unchanged: re.Match[str]) -> str:
        line = without_secrets(unchanged[0])
        return re.sub(r"""(?<=["'`]).+""", "…", line, count=1) if SECRET_NAME.search(line) else line

    return re.sub(r"(?m)^ .*", shown, diff(str(file), old.decode(errors="replace"), new.decode(errors="replace")))
