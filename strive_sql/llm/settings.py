"""Which LLM to use. One private file is the only source, so nothing is sent by accident."""

import dataclasses
import ipaddress
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from strive_sql.llm.errors import LlmError
from strive_sql.server.files import write_whole
from strive_sql.server.home import current_home

KEY_VARIABLE = "STRIVE_LLM_KEY"
DEFAULT_TIMEOUT_S = 20.0
_LONGEST_TIMEOUT_S = 3600
_ONE_ASCII_WORD = re.compile("[!-~]+")


@dataclass(frozen=True)
class Settings:
    """No error here quotes a value, because a key may have been pasted in the wrong place."""

    url: str
    model: str
    key: str = field(default="", repr=False)
    timeout_s: float = DEFAULT_TIMEOUT_S

    def __post_init__(self) -> None:
        if not _is_plain_url(self.url):
            raise LlmError(
                "The LLM's URL must be like https://api.openai.com/v1 or "
                "http://127.0.0.1:11434/v1, with no login, query or fragment."
            )
        if not self.model.strip() or not self.model.isprintable():
            raise LlmError("Give the model's name, as the endpoint knows it.")
        if self.key != "" and not _ONE_ASCII_WORD.fullmatch(self.key):
            raise LlmError("The key has a space or a character outside ASCII. Copy it again.")
        if not 0 < self.timeout_s <= _LONGEST_TIMEOUT_S:
            raise LlmError(f"The time-out must be above 0 and at most {_LONGEST_TIMEOUT_S} s.")

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"


def path() -> Path:
    return current_home().server / "llm.json"


def load() -> Settings | None:
    try:
        return Settings(**json.loads(path().read_bytes()))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise LlmError(
            f"The LLM's settings in {path()} cannot be read: {error.strerror}."
        ) from None
    except (ValueError, TypeError, AttributeError):
        raise LlmError(
            f"The LLM's settings in {path()} are damaged. Run `strive-sql llm set` or `unset`."
        ) from None


def save(settings: Settings) -> None:
    """Replace all the settings, so that an old key never goes to a new URL."""
    write_whole(path(), json.dumps(dataclasses.asdict(settings), indent=2), 0o600)


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    is_plain = bool(_ONE_ASCII_WORD.fullmatch(url)) and not {*"?#"} & {*url}
    return (
        parts.scheme in ("http", "https") and has_address and is_plain and "@" not in parts.netloc
    )
