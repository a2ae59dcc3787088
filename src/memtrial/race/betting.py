"""A test of the sign of a total, which stays valid however often it is looked at.

Values from -1 to 1 are drawn without replacement. If their total is at most 0, the values drawn so far limit the mean
of the rest, and a gambler who bets on more than that mean cannot expect to gain. By Ville's inequality, the chance that
the wealth ever grows 40-fold is then 1 in 40 at most. See Waudby-Smith and Ramdas, "Estimating means of
bounded random variables by betting".
"""

import math
from typing import NamedTuple

LEVEL = 0.05  # for both directions together
_STAKES = (0.05, 0.1, 0.2, 0.35, 0.55, 0.8)  # shares of the wealth, each bet by one gambler
_ENOUGH = 2 / LEVEL * len(_STAKES)
TOLERANCE = 1e-9  # of a sum of floats


class Evidence(NamedTuple):
    """The evidence that the total of all the values is above 0."""

    left: int  # values that are not yet drawn
    floor: float  # the least that those can add up to
    total: float = 0.0
    wealth: tuple[float, ...] = (1.0,) * len(_STAKES)

    def after(self, value: float, least: float) -> "Evidence":
        """Return the evidence after a draw, whose value was known to be at least `least`."""
        room = 1 - self.total / self.left  # from -1 to the mean of the rest, if the total of all is 0
        gain = (1 + value) / room - 1 if room > TOLERANCE else 0.0
        wealth = tuple(each * (1 + stake * gain) for each, stake in zip(self.wealth, _STAKES, strict=True))
        return Evidence(self.left - 1, self.floor - least, self.total + value, wealth)

    @property
    def certain(self) -> bool:
        return self.total + self.floor > TOLERANCE

    @property
    def settled(self) -> bool:
        return self.certain or math.fsum(self.wealth) >= _ENOUGH
