"""The optional LLM: it plans queries, proposes rules and labels captions, inside the worker."""
