"""The shared workload in Arcade evals: URL SAMPLES CONCURRENCY (0 for its default)."""

import asyncio
import json
import sys
from pathlib import Path

import workload
from arcade_evals import BinaryCritic, EvalSuite, ExpectedMCPToolCall
from openai import AsyncOpenAI


async def main(url, samples, concurrency):
    client, results = AsyncOpenAI(base_url=url, api_key="none"), []
    for wording in range(workload.WORDINGS):
        suite = EvalSuite(
            name=f"v{wording}", system_message="", **({"max_concurrent": concurrency} if concurrency else {})
        )
        tool = workload.tool(wording)
        suite.add_tool_definitions([{"inputSchema": tool.pop("parameters"), **tool}])
        for n in range(samples):
            critics = [BinaryCritic(critic_field=name, weight=0.2) for name in workload.TYPES]
            suite.add_case(str(n), workload.message(n), [ExpectedMCPToolCall("search", workload.arguments(n))], critics)
        results += (await suite.run(client, "m"))["cases"]
    Path("results.json").write_text(json.dumps(results, default=vars))
    assert sum(case["evaluation"].score == 1 for case in results) == len(results) * 0.9


asyncio.run(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
