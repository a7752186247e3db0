import pytest

from toolkit.schema.lint import fixes, lint
from toolkit.schema.tool import Tool
from toolkit.schema.variant import Variant


@pytest.mark.parametrize(
    ("rule", "schema"),
    [
        ("nonstandard-type", {"type": "float"}),
        ("invalid-default", {"type": "integer", "default": "ten"}),
        ("unstated-format", {"type": "string", "description": "Start date"}),
        ("unenforced-bounds", {"type": "integer", "description": "Days ahead (1-30)"}),
    ],
)
def test_a_fix_clears_its_finding(rule: str, schema: dict[str, object]) -> None:
    tools = [Tool("plan", "", {"type": "object", "properties": {"start_date": schema}})]
    assert rule in {finding.rule for finding in lint(tools)}
    fixed = Variant.of("fixed", fixes(lint(tools)), tools).apply(tools)
    assert rule not in {finding.rule for finding in lint(fixed)}
