"""A scripted writer, which says each brief faithfully."""

import json
import re
import zlib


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
