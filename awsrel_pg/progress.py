"""What a run tells its `progress` callback."""

from typing import Self


class Step(str):
    """A line of progress that also says how much of its stage is done, from 0 to 1."""

    done: float

    def __new__(cls, text: str, done: float) -> Self:
        step = super().__new__(cls, text)
        step.done = done
        return step
