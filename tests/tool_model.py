"""A scripted model that calls tools. It stores each message word for word, and looks up a question's longest words."""

import re

from stand_in import tool_call


def offered(call):
    return {tool.get("function", tool)["name"] for tool in call.body.get("tools", ())}


def task(call):
    content = call.messages[0]["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def results(call):
    contents = [message["content"] for message in call.messages if message.get("role") == "tool"]
    return [each if isinstance(each, str) else "".join(part["text"] for part in each) for each in contents]


def question(call):
    return task(call).partition("\nQuestion: ")[2].strip()


def play(call):
    if not offered(call):
        return None
    return ask(call) if question(call) else store(call)


def store(call):
    if results(call):
        return "Done."
    lines = task(call).strip().rpartition("\n\n")[2].splitlines()
    name, text, tools = f"part {sum(map(ord, ''.join(lines)))}", "\n".join(lines), offered(call)
    if "create_entities" in tools:
        entities = [{"name": f"{name}.{n}", "entityType": "message", "observations": [x]} for n, x in enumerate(lines)]
        return tool_call(call, "create_entities", {"entities": entities})
    if "write_note" in tools:
        return tool_call(call, "write_note", {"title": name, "content": text, "directory": "sessions"})
    if "memory" in tools:
        return tool_call(call, "memory", {"command": "create", "path": f"/memories/{name}", "file_text": text})
    return tool_call(call, "remember", {"text": text})


def ask(call):
    seen, tools = results(call), offered(call)
    words = [word for word in re.findall(r"\w+", question(call)) if word.lower() not in _COMMON]
    words = sorted(dict.fromkeys(words), key=len, reverse=True)[:2] or ["the"]
    if "memory" in tools and len(seen) < 2:
        paths = re.findall(r"(/memories/.*) \(lines", seen[0]) if seen else ["/memories"]
        if paths:
            return tool_call(call, "memory", *({"command": "view", "path": path} for path in paths))
    elif "read_note" in tools and seen and not any("read_note" in str(message) for message in call.messages[1:]):
        if links := re.findall(r"permalink: (\S+)", "\n".join(seen)):
            return tool_call(call, "read_note", {"identifier": links[0]})
    elif not seen:
        name = next(name for name in _SEARCHES if name in tools)
        return tool_call(call, name, *({"query": word} for word in words))
    lines = (line.strip() for text in seen if "# Search Results" not in text for line in text.splitlines())
    return next((line for line in lines if any(word.lower() in line.lower() for word in words)), "Not mentioned.")


_SEARCHES = ("search_files", "search_memory", "search_nodes", "search_notes", "recall")
_COMMON = {"what", "which", "when", "where", "does", "did", "called", "named", "ada", "the", "heißt", "is", "in", "s"}
