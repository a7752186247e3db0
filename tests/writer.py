"""A scripted writer, which says each brief faithfully."""

import json
import re
import zlib

from kit import ROOT

from toolkit import Suite, draft


def faithful(seen):
    asked = seen.said
    if asked.endswith("Values:"):
        if re.search("type (integer|number)", asked):
            return "[2, 3, 4, 6, 7, 9]"
        stem = zlib.crc32(asked.encode()) % 1000
        return json.dumps([f"{name}{stem}@example.com" if "format email" in asked else f"{name} {stem}" for name in ("ash", "elm", "fir", "oak", "yew", "bay")])  # fmt: skip
    if not asked.endswith("Message:"):
        return "I do not know."
    goal, details, voice = (line.partition(": ")[2] for line in asked.splitlines()[:3])
    if goal.startswith(("Thank", "Ask the", "Say that")):
        return f"thanks, I changed my mind, maybe later. what can you do, {voice}?"
    stated = [
        re.sub(r" \(.*\)(?=:)", "", each).replace(": yes", " on").replace(": ", " is ") for each in details.split("; ")
    ]
    return f"{voice}, {goal.lower()}, {', '.join(stated).replace(chr(34), '')}"


def misread_days(server):
    """Have the server draft for the example MCP server, and then get each day wrong until it is told the format."""
    server.script = faithful
    drafts = draft(Suite.from_source(ROOT / "data/rooms_server.py"), progress=False).samples
    labels = {each.last_words: each.proposed for each in drafts}

    def script(seen):
        if not seen.tools or not labels.get(seen.said):
            return faithful(seen)
        [(tool, arguments)] = labels[seen.said]
        is_told = "YYYY" in seen.description("day")
        return [(tool, arguments if is_told or "day" not in arguments else arguments | {"day": "4 March"})]

    server.script = script
