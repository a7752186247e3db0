"""The changes that labelling makes to a suite."""

from dataclasses import replace

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.messages import Call
from toolkit.schema.tool import find
from toolkit.scoring.analysis import Miss
from toolkit.suite import Sample, Suite
from toolkit.suite.answer_key import AnswerKey
from toolkit.suite.matchers import matcher_name
from toolkit.suite.sample import HELD_OUT, MODEL_WRITTEN

TYPED = "typed in the Workbench"  # the `source` of such a label


def in_sight(suite: Suite) -> list[Sample]:
    return [sample for sample in suite.samples if sample.id not in suite.held_out]


def holding_toggled(suite: Suite) -> Suite:
    """The suite with a third of its labelled samples held out or, if some are already, with none."""
    if any(sample.is_held_out for sample in suite.samples):
        return suite.with_samples(
            replace(each, tags=tuple(tag for tag in each.tags if tag != HELD_OUT)) for each in suite.samples
        )
    _, third = suite.split(1 / 3)
    if not third.samples:
        raise ParamlabError("There are too few labelled samples to hold any out.")
    held = {each.id: replace(each, tags=(*each.tags, HELD_OUT)) for each in third.samples}
    return suite.with_samples(held.get(each.id, each) for each in suite.samples)


def to_review(suite: Suite) -> list[Sample]:
    return [sample for sample in in_sight(suite) if sample.awaits_review]


def with_sample(suite: Suite, sample: Sample) -> Suite:
    """The suite with this sample in place of the one of its id, or else at the end. A faulty label is refused."""
    suite.answer_key.check(sample)
    by_id = {each.id: each for each in suite.samples} | {sample.id: sample}
    return suite.with_samples(by_id.values())


def relabelled(sample: Sample, source: str) -> Sample:
    """The sample, whose new label came from `source`. Its words are still a model's, which reports count."""
    if sample.is_model_written and not source.startswith(MODEL_WRITTEN):
        source = f"{MODEL_WRITTEN}, {source}"
    return replace(sample, proposed=None, source=source)


def fault_of(key: AnswerKey, sample: Sample) -> str:
    try:
        key.check(sample)
    except ParamlabError as error:
        return str(error)
    return ""


def can_accept(miss: Miss) -> bool:
    return miss.outcome != "invalid" and miss.graded.grade.outcome != "malformed"


def is_about_one_value(miss: Miss) -> bool:
    """Whether a miss can be put right without touching the rest of its label."""
    score, (_, sample, grade) = miss.score, miss.graded
    is_value = score is not None and score.kind == "leaf" and score.outcome != "not_called"
    return is_value and len(sample.expect or ()) == len(grade.calls) == 1


def with_models_answer(suite: Suite, miss: Miss) -> Suite:
    """The suite, where the label was the mistake and the model was right."""
    trial, ran, grade = miss.graded
    sample = next((each for each in suite.samples if each.id == ran.id), None)
    if not sample or sample.expect != ran.expect or not sample.says_the_same(ran):
        raise ParamlabError("That sample has changed since this run. Run again first.")
    calls = grade.calls
    if miss.score and sample.expect and is_about_one_value(miss):
        keys = find(suite.tools, miss.score.parameter)[1].keys
        calls = (Call(calls[0].tool, _with_value(sample.expect[0].arguments, calls[0].arguments, keys)),)
    return with_sample(suite, relabelled(replace(sample, expect=calls, ask=()), f"model {trial.model}, accepted"))


def _with_value(label: Json, made: Json, keys: tuple[str, ...]) -> Json:
    """A list of objects, or an object under a matcher, is taken whole."""
    key, value = keys[0], made.get(keys[0])
    if keys[1:] and isinstance(value, dict) and isinstance(label.get(key), dict) and not matcher_name(label[key]):
        value = _with_value(label[key], value, keys[1:])
    return {name: each for name, each in (label | {key: value}).items() if name != key or value is not None}
