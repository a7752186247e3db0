import os
from random import Random

import pytest
from kit import sample, write_samples
from sample_files import TOOLS, TRIP, arguments, read_samples

from toolkit import ParamlabError, Suite
from toolkit.suite.formats import FORMATS
from toolkit.suite.samples_file import SamplesFile


def test_yaml_values_are_typed_by_the_schema():
    text = "- messages: 42\n  expect:\n  - tool: trip\n    arguments: {zip: 1.10, vip: yes, day: 2027-03-04, at: 12:30, stops: [no, 007]}\n"
    assert arguments(text, "s.yaml") == [
        {"zip": "1.10", "vip": True, "day": "2027-03-04", "at": "12:30", "stops": ["no", "007"]}
    ]


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_back_what_was_saved(suffix):
    random = Random(1)
    texts = [
        "007",
        "=1+1",
        "'=1",
        " a ",
        "",
        "a,b;c\td",
        'say "x"\nnow',
        "null",
        "[1]",
        '{"$x": 1}',
        "é😀",
        "-5",
        "no",
        "1e3",
    ]
    values = {
        "zip": [*texts, {"$any_of": ["a", "b"]}],
        "price": [1.234, -2, 1e-7],
        "stops": [[], texts],
        "id": texts,
        "to": [{}, {"city": "x"}],
    }

    def call():
        return {
            "tool": "trip",
            "arguments": {key: random.choice(each) for key, each in values.items() if random.random() < 0.6},
        }

    labels = [
        lambda: {"expect": [call() for _ in range(random.choice([0, 1, 1, 2]))]},
        lambda: {"ask": ["zip"]},
        lambda: {"proposed": [call()]},
    ]
    said = [*filter(None, texts), [{"role": "system", "content": "s"}, {"role": "user", "content": "u"}]]
    records = [
        {
            "messages": random.choice(said),
            "tags": random.choice([[], ["a", "b, c"]]),
            "skip": n % 9 == 0,
            **random.choice(labels)(),
        }
        for n in range(150)
    ]
    samples = Suite([TRIP], records, check=False).samples
    assert SamplesFile(f"s{suffix}", write_samples(f"s{suffix}", samples, TOOLS), TOOLS).samples == samples


@pytest.mark.parametrize("name", ["s.jsonl", "s.json", "s.yaml", "s.csv"])
def test_mangled_samples_and_paths_load_or_get_a_message(name):
    random, refused = Random(name), 0
    call = {"zip": {"$any_of": ["1"]}, "price": 1.5, "day": "2027-03-04", "stops": ["a"], "to": {"city": "x"}}
    clean = Suite([TRIP], [sample("a", call, name="trip"), {"messages": "b", "ask": ["to.city"]}]).samples
    text = write_samples(name, clean, TOOLS).decode()
    pieces = ["", "[]", "{}", "null", "5", "true", '"', ",", ".", "\n", ":", "$", "- ", "[", "*a", "\0", "9" * 30]
    for _ in range(int(os.environ.get("FUZZ_CASES", 400))):
        start = random.randrange(len(text))
        mangled = text[:start] + random.choice(pieces) + text[start + random.randrange(12) :]
        path = "".join(random.choices(["trip", "to", "city", "stops", ".", "[]", " "], k=3))
        try:
            Suite(TOOLS, read_samples(name, TOOLS, mangled.encode())).with_variant("v", {path: {"type": "string"}})
        except ParamlabError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("text", "advice"), [("[\n{}\n]", "Name this file .json"), ("```json\n{}\n```", "remove the lines")]
)
def test_a_jsonl_file_in_another_form_is_told_so(text, advice):
    with pytest.raises(ParamlabError, match=advice):
        read_samples("samples.jsonl", (), text.encode())
