import re
from pathlib import Path

from docs.write_reference import pages

CHECKOUT = Path(__file__).resolve().parents[1]


def test_the_reference_is_what_the_code_says():
    for path, text in pages().items():
        assert path.read_text(encoding="utf-8") == text, "run `make reference`"


def test_every_local_link_leads_somewhere():
    for page in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
