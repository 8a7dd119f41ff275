from pathlib import Path

import pytest

from docs import generate


@pytest.mark.parametrize("name", generate.PAGES)
def test_generated_pages_are_current(name):
    is_current = Path(generate.__file__).with_name(name).read_text() == generate.PAGES[name]()
    assert is_current, "run docs/generate.py"
