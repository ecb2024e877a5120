"""Failures that no tool of the agent's saw: the provider refused the call or the tool, or ran the tool itself."""

from ...patterns import detector

# Values of `Evidence.error_type` that assembly gives to such calls.
WRITTEN_AS_TEXT = "written as text"
HOSTED_TOOL = "hosted tool"

# All of these read lower case.
says_call_was_unreadable = detector(
    r"failed to call a function\. please adjust|failed to parse tool call"  # Groq
    r"|malformed[ _]function[ _]call"  # Gemini
    r"|invalid sequence as part of tooluse|malformed_tool_use"  # Bedrock
    r"|error parsing tool call"  # Ollama
)
says_call_was_refused = detector(
    r"tool call validation failed|tool_use_failed"  # Groq
    r"|unexpected_tool_call"  # Gemini
)
says_definition_was_refused = detector(
    r"invalid (?:json )?schema for (?:function|tool)|invalid_function_parameters"  # OpenAI, Groq
    r"|invalid \\?'tools\[\d+\]\.(?:function\.)?(?:name|description|parameters)"  # OpenAI
    r"|tools\.\d+\.(?:custom\.)?(?:input_schema|name)\b|tools\.\d+\.custom: "  # Anthropic
    r"|function_?declarations\[\d+\]|submit request because \S+ functiondeclaration"  # Gemini, Vertex AI
    r"|toolconfig\.tools\.\d+\.toolspec"  # Bedrock
)


def is_refusal(lower: str) -> bool:
    """Whether a provider's error, in lower case, refuses a call or a tool's definition."""
    return says_call_was_unreadable(lower) or says_call_was_refused(lower) or says_definition_was_refused(lower)
