import os
import runpy

import pytest

from support import ROOT

# Before any framework is imported: nothing may be reported to anyone.
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    AUTOGEN_DISABLE_RUNTIME_TRACING="true",
)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def example(cli, capsys):
    """Runs a file in examples/adapters on the tenant of `store`, and gives what it printed."""

    def run(name):
        runpy.run_path(str(ROOT / "examples" / "adapters" / name), run_name="__main__")
        return capsys.readouterr().out

    return run
