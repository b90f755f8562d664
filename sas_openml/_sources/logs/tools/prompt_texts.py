"""Get plain text out of chat messages, and the fixed wording out of a prompt's template."""

import json
import re
from collections.abc import Iterable
from typing import Any

# A tag ends before the next one starts, which keeps the search linear if one is never closed.
_TAG = re.compile(r"\{[{%](?:[^{]|\{(?![{%]))*?[}%]\}|\{#(?:(?!\{#).)*?#\}", re.DOTALL)


def fixed_wording(template: str) -> list[str]:
    """Return what stands before, between and after the tags of a Jinja or Nunjucks template."""
    return [part.strip() for part in _TAG.split(template)]


def as_messages(text: str) -> list[Any] | None:
    """Return the chat that a text holds as JSON, if it holds one."""
    if not text.lstrip().startswith("["):
        return None
    try:
        messages = json.loads(text)
    except (ValueError, RecursionError):
        return None
    is_chat = all(isinstance(one, dict) and "role" in one for one in messages)
    return messages if is_chat and messages else None


def chat_text(chat: Any) -> str:
    """Return the text of a message, of its parts, or of a list of messages. Images have none."""
    if isinstance(chat, list):
        return "\n".join(filter(None, map(chat_text, chat)))
    if isinstance(chat, dict):
        return chat_text(chat.get("content") or chat.get("text") or "")
    return str(chat)


def outermost(texts: Iterable[str]) -> list[str]:
    """Return each text once, and none that another one holds."""
    distinct = dict.fromkeys(texts)
    return [text for text in distinct if sum(text in other for other in distinct) == 1]
