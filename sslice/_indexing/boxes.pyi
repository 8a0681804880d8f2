from typing import Self, final

from numpy.typing import ArrayLike

from sslice._indexing.types import Axes, Sizes

@final
class Boxes:
    def __new__(
        cls, begin: ArrayLike, size: Sizes, axes: Axes, flip: ArrayLike | None, pad: ArrayLike | None
    ) -> Self: ...
