"""The models that are fetched as their makers publish them, and converted here."""

from typing import NamedTuple

# SmolLM2's own chat template has no tools. The instructions and the call format here are the ones that it was trained
# on, as given under "Function calling" in the model card of HuggingFaceTB/SmolLM2-1.7B-Instruct (Apache-2.0).
# It makes calls in answer to a single question. Given a dialogue as turns, it chats on in words and calls nothing, so
# a dialogue is quoted in one turn. The suite's system prompt comes after the tools, so that all samples share a prefix.
_SMOLLM_TEMPLATE = """\
{% set has_system = messages[0].role == "system" %}
<|im_start|>system
{% if tools %}
You are an expert in composing functions. You are given a question and a set of possible functions.{{ " " }}
Based on the question, you will need to make one or more function/tool calls to achieve the purpose.{{ " " }}
If none of the functions can be used, point it out and refuse to answer.{{ " " }}
If the given question lacks the parameters required by the function, also point it out.

You have access to the following tools:
<tools>{{ tools | tojson }}</tools>

The output MUST strictly adhere to the following format, and NO other text MUST be included.
The example format is as follows. Please make sure the parameter type is correct. \
If no function call is needed, please make the tool calls an empty list '[]'.
<tool_call>[
{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}},
... (more tool calls as required)
]</tool_call>{{ "\\n\\n" + messages[0].content if has_system }}<|im_end|>
{% elif has_system %}
{{ messages[0].content }}<|im_end|>
{% else %}
You are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>
{% endif %}
{% set turns = messages[1 if has_system else 0:] %}
<|im_start|>user
{% for turn in turns %}
{{ turn.role | capitalize + ": " if loop.length > 1 }}{{ turn.content }}\
{{ turn.tool_calls | map(attribute="function") | list | tojson if turn.tool_calls }}\
{{ "<|im_end|>" if loop.last }}
{% endfor %}
<|im_start|>assistant
{{ "" }}"""


class Entry(NamedTuple):
    pre_tokenizer: str  # GGUF's name for the way that it splits text, which other engines need
    template: str = ""  # in place of its own chat template


CATALOG = {
    "ibm-granite/granite-4.0-350m": Entry("dbrx"),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": Entry("smollm", _SMOLLM_TEMPLATE),
}
DEFAULT = next(iter(CATALOG))
