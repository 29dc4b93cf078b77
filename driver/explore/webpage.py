"""A web page, as a file or in a notebook."""

import html
import os
from contextlib import suppress
from dataclasses import dataclass, field

from tilehist.runtime.files import write_whole

_NOTEBOOK_HEIGHT = 640
_TITLE, _TITLE_WITHIN_BYTES = b"<title>tilehist explore</title>", 1024

# A notebook that is not trusted drops the frame and the style, and so shows this line.
_IF_NOT_TRUSTED = (
    "<p>To see this page of tilehist explore, run the cell again or trust the notebook.</p>"
    "<style>iframe.tilehist-explore + p { display: none !important; }</style>"
)


@dataclass(frozen=True)
class Page:
    """A program at every step of its lowering. A notebook shows it, and `save` writes it."""

    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(os.fsdecode(path), self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles, keys and scripts apart from the notebook's.
        size = f"box-sizing: border-box; width: 100%; height: {_NOTEBOOK_HEIGHT}px"
        style = f"{size}; border: 1px solid #8884"
        return (
            f'<iframe class="tilehist-explore" title="tilehist explore" sandbox="allow-scripts" '
            f'style="{style}" srcdoc="{html.escape(self.html)}"></iframe>{_IF_NOT_TRUSTED}'
        )


def is_page(path: str) -> bool:
    """Whether this file was saved from a `Page`."""
    if os.path.isfile(path):  # Opening a pipe would wait for its writer.
        with suppress(OSError), open(path, "rb") as file:
            return _TITLE in file.read(_TITLE_WITHIN_BYTES)
    return False
