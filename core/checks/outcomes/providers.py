"""The texts in which a model's provider refuses the call that the model wrote, before any tool sees it."""

from ...patterns import detector

# Both read lower case.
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
