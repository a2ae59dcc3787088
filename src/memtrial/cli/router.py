"""memtrial router"""

from typing import Annotated

from typer import Option

from memtrial.cli.arguments import overrides_argument
from memtrial.errors import DONE
from memtrial.io.console import say

EXAMPLE = "preset=local chat.base_url=http://127.0.0.1:11434/v1"


def command(
    overrides: Annotated[
        list[str],
        overrides_argument("Overrides of conf/router.yaml, such as chat.base_url=, embeddings.base_url= or budget=."),
    ],
    port: Annotated[int | None, Option(metavar="N", help="Default: 5001; 0 takes any free one.")] = None,
) -> int:
    """Serve an OpenAI-compatible router."""
    from hydra.types import RunMode

    from memtrial.config.compose import Composer, plain_values
    from memtrial.config.overrides import from_arguments
    from memtrial.llm.money import bill
    from memtrial.parts import build_options
    from memtrial.router.settings import RouterSettings
    from memtrial.router.standalone import serve

    overrides = from_arguments(overrides, sweep=False)
    config = Composer(primary="router").load(overrides if port is None else [*overrides, f"port={port}"], RunMode.RUN)
    say(bill([serve(build_options(RouterSettings, plain_values(config)))]))
    return DONE
