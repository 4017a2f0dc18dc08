"""Brings the pages at the top of the repository into the site, and adjusts the links to them."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

TOP_PAGES = ("CONTRIBUTING.md", "CHANGELOG.md")


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Add those pages beside the ones in docs/."""
    for name in TOP_PAGES:
        path = Path(config.docs_dir).parent / name
        files.append(File.generated(config, name, abs_src_path=str(path)))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Return a page with its links as the site needs them. They are written for plain files."""
    if page.file.src_uri in TOP_PAGES:
        return markdown.replace("](docs/", "](")
    for name in TOP_PAGES:
        markdown = markdown.replace(f"../{name}", name)
    return markdown
