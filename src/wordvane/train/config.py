"""The settings of a run, which every interface fills in."""

import math
from dataclasses import dataclass

from wordvane.errors import SettingError

_WHOLE_NUMBERS = {
    "size": (1, math.inf),
    "window": (1, math.inf),
    "negative": (0, 100_000),
    "min_count": (0, math.inf),
    "epochs": (1, 1_000_000_000),
    "threads": (1, math.inf),
    "seed": (0, math.inf),
}


@dataclass(frozen=True)
class Config:
    size: int = 100
    window: int = 5
    cbow: bool = True
    hs: bool = False
    negative: int = 5
    sample: float = 1e-3
    min_count: int = 5
    alpha: float | None = None  # None: by the model, see `start_rate`
    epochs: int | None = None  # None: by the corpus's length, see `schedule.default_epochs`
    threads: int | None = None  # None: every usable core
    seed: int = 1

    def __post_init__(self) -> None:
        for name, (least, most) in _WHOLE_NUMBERS.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                allowed = f"at least {least}" if value < least else f"at most {most}"
                raise SettingError(f"`{name}` must be {allowed}, not {value}")
        if not 0 <= self.sample < math.inf:
            raise SettingError(
                f"`sample` must be 0 (off) or a positive number such as 1e-3, not {self.sample}"
            )
        if not 0 < self.start_rate < math.inf:
            raise SettingError(f"`alpha` must be a positive number such as 0.025, not {self.alpha}")
        if not self.hs and not self.negative:
            raise SettingError(
                "with `hs` 0 and `negative` 0 there is nothing to learn; "
                "give `hs` 1 or `negative` 5"
            )

    @property
    def start_rate(self) -> float:
        if self.alpha is not None:
            return self.alpha
        return 0.05 if self.cbow else 0.025
