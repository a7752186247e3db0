"""The files of a suite in a new folder."""

from toolkit.files import to_json, to_yaml
from toolkit.schema.dialects import convert, file_name
from toolkit.suite.contents import Contents
from toolkit.suite.formats import write_samples


def new_files(suite: Contents, dialect: str) -> dict[str, bytes]:
    """Only the tools are taken from their file, and nothing else that it held."""
    dialect = "latitude" if suite.prompt else dialect
    texts = {file_name(dialect): convert(suite.tools, dialect)[0] + (suite.prompt or "")}
    texts |= {f"{role}.yaml": to_yaml(mapping) for role, mapping in suite.mappings.items() if mapping}
    if name := suite.documents_file:
        lines = "".join(f"{to_json(document)}\n" for document in suite.documents)
        texts[name] = lines if name.endswith(".jsonl") else to_json(suite.documents, 2)
    files = {name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    return files | {"samples.jsonl": write_samples("samples.jsonl", suite.samples, suite.tools)}
