"""A web page, as a file or in a notebook."""

import html
import os
from dataclasses import dataclass, field

from tilehist.runtime.files import write_whole

_NOTEBOOK_HEIGHT = 640


@dataclass(frozen=True)
class Page:
    """A program at every step of its lowering. A notebook shows it, and `save` writes it."""

    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(os.fsdecode(path), self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles, keys and scripts apart from the notebook's.
        style = f"width: 100%; height: {_NOTEBOOK_HEIGHT}px; border: 1px solid #8884"
        return (
            f'<iframe title="tilehist explore" sandbox="allow-scripts" style="{style}" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )
