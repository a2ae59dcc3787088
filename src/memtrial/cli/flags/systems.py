"""Commands for outside memory systems."""

from memtrial.cli.flags.common import Command, add_overrides


def add(command: Command) -> None:
    systems = command("systems", "list the memory systems and whether each is ready, or install one", "install agno")
    systems.add_argument("action", nargs="?", choices=("install",), help="with none, it lists them")
    systems.add_argument("names", metavar="NAME", nargs="*", help="a system to install")

    check = command("check", "try a memory system quickly, before paying for a run", "system=bm25")
    add_overrides(check, "the system, and any model, provider and budget, as for `run`")

    router = command(
        "router", "serve an OpenAI-compatible router", "preset=local chat.base_url=http://127.0.0.1:11434/v1"
    )
    router.add_argument("--port", metavar="N", type=int, help="default: 5001; 0 takes any free one")
    add_overrides(router, "overrides of conf/router.yaml, such as chat.base_url=, embeddings.base_url= or budget=")
