"""A tool with a parameter of each type, to read files of samples by."""

from kit import tool

from toolkit import Suite
from toolkit.suite.samples_file import SamplesFile

TRIP = tool(
    "trip", ["zip"], zip="string", day={"type": "string", "format": "date"}, at="string", price="number", seats="integer",
    vip="boolean", stops={"type": "array", "items": {"type": "string"}}, id="string",
    to={"type": "object", "properties": {"city": {"type": "string"}}},
)  # fmt: skip
TOOLS = Suite([TRIP]).tools


def read_samples(name, tools, data):
    return SamplesFile(name, data, tools).samples


def arguments(text, name="samples.csv"):
    found = read_samples(name, TOOLS, text if isinstance(text, bytes) else text.encode())
    return [each.expect[0].arguments if each.expect else None for each in found]
