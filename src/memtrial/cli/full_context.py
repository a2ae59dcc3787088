from argparse import Namespace

from memtrial.cli.run import run_one
from memtrial.config.compose import Composer
from memtrial.config.overrides import from_mapping

_KEYS = ["OPENROUTER_API_KEY", "OPENAI_API_KEY", "LLM_API_KEY"]


def main(options: Namespace) -> int:
    url = options.base_url
    # The name only selects a price list.
    provider = "openrouter" if "openrouter.ai" in url else "groq" if "groq.com" in url else "openai"
    entry = {
        "dataset": "locomo",
        "system": "full_context",
        "model": "chat",
        "prompt": options.answer_prompt.removeprefix("answer_prompt_"),
        "judge": "locomo",
        "out": options.output_dir,
        "concurrency": options.concurrency,
        "budget": options.budget,
        "set": {
            "dataset": {"limit": options.limit or None},
            "model": {"name": options.answer_model},
            "judge": {"model": options.judge_model, "repeats": options.num_judge_runs},
            "provider": {"name": provider, "base_url": url, "key_variables": _KEYS},
        },
    }
    return run_one(Composer().run(from_mapping(entry)))
