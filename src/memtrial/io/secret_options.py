"""Tells which options are secrets, which no file, log or hash may hold."""

import re
from typing import Any

# Where a prompt is in its pinned file. It is named as a secret is, and yet decides the result.
_TEMPLATE_KEY = re.compile(r"(prompt|judge\.(\w+_prompt|prompts\.\w+))\.key")
_PLAIN = re.compile(r"-?\d+(\.\d+)?|[A-Za-z_]{1,15}")
# A password may hold any character. What is all digits before a path is a port.
_URL_PASSWORD = re.compile(r"(://[^/@:\s]*):(?!\d+[/?#])(\S+)(?=@)")
_URL_OPTION = re.compile(r"([?&;]([\w.-]+)=)([^&;#\s]+)")
_NAMED = re.compile(r"([\w.-]+)(?:=|(?<=[Aa]uthorization): ?|(?<=-[Kk]ey): ?)(.+)")
_FREE_FORM = ("extra_body", "headers", "env")  # options of bundled parts whose own keys the user chooses
_SHORTEST_REDACTED = 4  # a shorter one would match all over a message


def is_secret(option: object, value: Any) -> bool:
    """Tell whether an option is a secret. `sort_key=date` and `max_token=500` are not."""
    name = re.sub(r"[\W_]", "", str(option).lower())
    if name.endswith(("key", "token")):
        return "api" in name or value is None or not _PLAIN.fullmatch(str(value))
    return name.endswith(("secret", "password", "authorization"))


def is_secret_setting(key: str, value: Any) -> bool:
    """Tell whether a dotted key, such as system.api_key, is a secret or lies inside one."""
    *sections, option = key.split(".")
    inside = any(is_secret(section, None) for section in sections)
    return (inside or is_secret(option, value)) and not _TEMPLATE_KEY.fullmatch(key)


def holds_secret(key: str, value: Any) -> bool:
    """Tell whether a setting is a secret, or has one in it, as a URL may."""
    return is_secret_setting(key, value) or without_secrets(value) != value


def public_settings(settings: Any) -> Any:
    """Return settings without the secrets in the options of a user's code, in free-form options, and in URLs."""
    if not isinstance(settings, dict) or not str(settings.get("_target_") or "memtrial.").startswith("memtrial."):
        return without_secrets(settings)
    return {
        name: without_secrets(section) if name in _FREE_FORM else public_settings(section)
        for name, section in settings.items()
    }


def without_secrets(value: Any) -> Any:
    """Return options without the secrets among them, at any depth."""
    if isinstance(value, dict):
        return {name: without_secrets(each) for name, each in value.items() if not is_secret(name, each)}
    if isinstance(value, str) and "://" in value:
        public = _URL_PASSWORD.sub(r"\1", value)
        return _URL_OPTION.sub(lambda found: found[1] if is_secret(found[2], found[3]) else found[0], public)
    if not isinstance(value, list):
        return value
    secrets = _in_command(value)
    return [each.removesuffix(secrets[at]) if at in secrets else without_secrets(each) for at, each in enumerate(value)]


def secrets_in(value: Any) -> set[str]:
    """Return the secrets among options, at any depth."""
    if isinstance(value, dict):
        found = (texts_in(each) if is_secret(name, each) else secrets_in(each) for name, each in value.items())
        return {secret for each in found for secret in each}
    if isinstance(value, str) and "://" in value:
        options = {given for _, name, given in _URL_OPTION.findall(value) if is_secret(name, given)}
        return options | {password for _, password in _URL_PASSWORD.findall(value)}
    if not isinstance(value, list):
        return set()
    return {*_in_command(value).values(), *(secret for each in value for secret in secrets_in(each))}


def _in_command(words: list[Any]) -> dict[int, str]:
    """Return the secrets of a command by their places: after `--api-key`, or in `API_KEY=…` or `Authorization: …`."""
    found = {}
    for at, (before, word) in enumerate(zip([None, *words], words, strict=False)):
        if not isinstance(word, str):
            continue
        if (named := _NAMED.fullmatch(word)) and is_secret(*named.groups()):
            found[at] = named[2]
        elif re.fullmatch(r"--?[\w-]+", str(before)) and not word.startswith("--") and is_secret(before, word):
            found[at] = word
    return found


def redact(message: str, secrets: set[str]) -> str:
    """Return a message without these secrets. Of "Bearer TOKEN", the token may also stand alone."""
    words = secrets | {secret.rpartition(" ")[2] for secret in secrets}
    for secret in sorted((word for word in words if len(word) >= _SHORTEST_REDACTED), key=len, reverse=True):
        message = message.replace(secret, "[key]")
    return message


def texts_in(value: Any) -> list[str]:
    """List the strings among options, at any depth."""
    if isinstance(value, dict | list):
        return [text for each in (value.values() if isinstance(value, dict) else value) for text in texts_in(each)]
    return [value] if isinstance(value, str) else []
