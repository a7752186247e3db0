"""An OpenAPI 3 file, in which each operation is a tool."""

import re
from collections.abc import Iterator, Sequence

from toolkit.errors import ParamlabError
from toolkit.files import Json, parse_json, parse_yaml, to_json
from toolkit.files.outline import Node, masked, outline
from toolkit.files.parse import opening
from toolkit.files.splice import spliced
from toolkit.schema.dialects.document import FRONT_MATTER
from toolkit.schema.dialects.openapi.operations import Address, Api
from toolkit.schema.dialects.openapi.placing import Placing
from toolkit.schema.tool import Tool

_VERSION = re.compile(r"""^(?:openapi|swagger) *: *["']?\d|["'](?:openapi|swagger)["']\s*:\s*["']?\d""", re.MULTILINE)
_SHOWN = {"operationId", "summary", "description", "name", "in", "required", "$ref", "type", "format", "title", "enum"}


def read_openapi(text: str, name: str) -> "OpenApi | None":
    """None for a text of any other kind."""
    if FRONT_MATTER.match(text) or not _VERSION.search(text):
        return None
    is_json = opening(text) in ("{", "[")
    spec = parse_json(text) if is_json else parse_yaml(text)
    if not (isinstance(spec, dict) and spec.keys() & {"openapi", "swagger"} and spec.keys() & {"info", "paths"}):
        return None
    if "openapi" not in spec:
        raise ParamlabError("this is Swagger 2. Convert it to OpenAPI 3 first, as `npx swagger2openapi FILE` does.")
    if not re.match(r"3\.[01](?!\d)", str(spec["openapi"])):
        raise ParamlabError(f"this is OpenAPI {spec['openapi']}, and only 3.0 and 3.1 are read.")
    return OpenApi(text, name, spec, is_json)


class OpenApi:
    """A `Source` that takes only wordings back, since any other edit would change the API itself."""

    dialect = "openapi"

    def __init__(self, text: str, name: str, spec: Json, is_json: bool) -> None:
        self.text, self.name, self._is_json = text, name, is_json
        self.prompt: str | None = None
        self._api = Api(spec)
        self.tools = tuple(operation.tool for operation in self._api.operations.values())
        if not self.tools:
            raise ParamlabError("this OpenAPI file has no operations under `paths`.")

    @property
    def indescribable(self) -> list[str]:
        return []

    def edited(self, tools: Sequence[Tool]) -> str:
        placing = Placing(self._api, tools)
        while placing.refusals and placing.spec is not placing.api.spec:  # one that got its own no longer shares
            placing = Placing(Api(placing.spec), tools)
        return self.text if placing.spec is self._api.spec else spliced(self.text, placing.spec)

    def not_held(self, tools: Sequence[Tool]) -> list[str]:
        """A sentence for each way in which these tools differ from the file's, with the reason."""
        placing = Placing(self._api, tools)
        return list(dict.fromkeys([*placing.refusals, *placing.other_changes]))

    def shown(self) -> str:
        """All that no tool is read from, and every example and default, is an ellipsis."""
        spec = self._api.spec
        text = self.text if "\n" in self.text.strip() or not self._is_json else to_json(spec, 2)  # for a useful diff
        on_the_way = {address[:length] for address in self._api.read for length in range(len(address) + 1)}
        root = outline(text, spec, json=self._is_json, only={id(self._api.at(address)) for address in on_the_way})

        def private(node: Node, address: Address) -> Iterator[Node]:
            for index, member in enumerate(node.members):
                key = member.key.value if member.key else index
                if (*address, key) in on_the_way:
                    yield from private(member.node, (*address, key))
                elif not (address in self._api.read and key in _SHOWN):
                    yield member.node

        return masked(text, root, private(root, ()))
