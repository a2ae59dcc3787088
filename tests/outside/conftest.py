import os

import pytest
from support import KEY, conversation, locomo_file


@pytest.fixture
def run(provider):
    """Three episodes of one question, for the class mine.Agent. Each reply of the provider is different."""
    os.environ["OPENAI_API_KEY"] = KEY
    provider.script = lambda call: None if call.embedding else f"Reply {call.number}"
    data = locomo_file(*(conversation(("Who?", name), turns=[name]) for name in ("Ada", "Bo", "Cy")))
    return ["run", "system=custom", "system._target_=mine.Agent", *data, f"provider.base_url={provider.url}", "out=a"]
