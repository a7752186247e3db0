"""The shared workload in Inspect AI: URL SAMPLES CONCURRENCY (0 for its default)."""

import sys

import workload
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolDef, ToolParams


@scorer(metrics={name: [mean()] for name in workload.TYPES})
def each_parameter():
    async def score(state, target):
        given = state.output.message.tool_calls[0].arguments
        return Score(value={name: int(given.get(name) == value) for name, value in state.metadata.items()})

    return score


async def never_called(**kwargs):
    raise NotImplementedError


def task(wording, samples):
    tool = workload.tool(wording)
    definition = ToolDef(never_called, tool["name"], tool["description"], ToolParams(**tool["parameters"]))
    dataset = [Sample(workload.message(n), metadata=workload.arguments(n)) for n in range(samples)]
    return Task(
        dataset,
        solver=[use_tools(definition), generate(tool_calls="none")],
        scorer=each_parameter(),
        name=f"v{wording}",
    )


url, samples, concurrency = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
tasks = [task(wording, samples) for wording in range(workload.WORDINGS)]
logs = eval(tasks, "openai-api/bench/m", model_base_url=url, max_connections=concurrency or None, display="none")
assert all(log.status == "success" and log.results.completed_samples == samples for log in logs)
