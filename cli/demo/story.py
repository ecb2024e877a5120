"""When things happen: the rhythm of each agent's traffic, its releases, and the incident."""

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from itertools import count
from random import Random

from .agents.billing import BILLING
from .agents.scheduler import SCHEDULER
from .agents.shop import SHOP
from .script import LARGE_MODEL, SMALL_MODEL, Agent, Script

HISTORY = timedelta(weeks=4)
INCIDENT_AGE = timedelta(minutes=100)
_SALE_AGE = timedelta(hours=30)
_PERIOD = timedelta(minutes=2)
_SEED = 7


@dataclass
class Conversation:
    agent: Agent
    script: Script
    ended: datetime
    id: str
    user: str
    environment: str
    release: str


class Story:
    """The same story on any day: its dates are set back from `now`, and its weeks are those of `now`'s time zone."""

    def __init__(self, now: datetime, scale: float = 1.0) -> None:
        self.now = now.astimezone(UTC)
        self._zone = now.tzinfo
        self._scale = scale
        # Early in the last finished week, so that its report compares the two schemas.
        monday = now.date() - timedelta(days=now.weekday() + 7)
        self.strict_schema_at = datetime.combine(monday, time(8, 30), now.tzinfo)
        self.incident_at = self.now - INCIDENT_AGE
        self._changes = {SCHEDULER: self.strict_schema_at, SHOP: self.incident_at}
        self._releases = {
            SCHEDULER: (("1.8.2", "2.0.0", "2.0.1"), (self.strict_schema_at, self.strict_schema_at + timedelta(3))),
            SHOP: (("4.10.0", "4.11.0", "4.12.0"), (self.now - timedelta(17), self.incident_at)),
            BILLING: (("0.31.0", "0.32.0"), (self.now - timedelta(5),)),
        }

    def conversations(self) -> Iterator[Conversation]:
        """Every conversation from four weeks ago, oldest first and without end."""
        random = Random(_SEED)
        # Arrivals are spread more evenly than chance would, so that no five minutes of the incident are quiet.
        owed = dict.fromkeys(self._releases, 0.0)
        for period in count():
            start = self.now - HISTORY + period * _PERIOD
            arrivals: list[tuple[datetime, Agent]] = []
            for agent, rate in self._hourly_rates(start).items():
                owed[agent] += rate * self._scale * (_PERIOD / timedelta(hours=1))
                while owed[agent] >= 1:
                    owed[agent] -= random.uniform(0.4, 1.6)
                    arrivals.append((start + random.random() * _PERIOD, agent))
            for ended, agent in sorted(arrivals, key=lambda arrival: arrival[0]):
                yield self._conversation(agent, ended, random)

    def _hourly_rates(self, moment: datetime) -> dict[Agent, float]:
        local = moment.astimezone(self._zone)
        hour, weekend = local.hour + local.minute / 60, local.weekday() > 4
        office = 0.04 + (_bump(hour, 10.5, 1.8) + 0.8 * _bump(hour, 15, 1.8)) * (0.12 if weekend else 1)
        shoppers = 0.45 + 0.6 * _bump(hour, 12.5, 3) + _bump(hour, 20, 2.5) * (1.3 if weekend else 1)
        # A sale builds up before the incident, and then customers whose tracking fails keep coming back.
        sale = min(1.0, max(0.0, 1 - (self.now - moment) / _SALE_AGE))
        rush = 60 * sale**2 + (110 if moment >= self.incident_at else 0)
        return {SCHEDULER: 16 * office, BILLING: 8 * office, SHOP: 10 * shoppers + rush}

    def _conversation(self, agent: Agent, ended: datetime, random: Random) -> Conversation:
        model = SMALL_MODEL if random.random() < 0.45 else LARGE_MODEL
        changed = agent in self._changes and ended >= self._changes[agent]
        script = Script(random, ended.date(), model, changed)
        script.weighted(agent.scenes)(script)
        names, dates = self._releases[agent]
        return Conversation(
            agent,
            script,
            ended,
            id=f"example-{random.getrandbits(40):010x}",
            user=f"example-user-{int(random.triangular(1, 2000 if agent is SHOP else 120, 1))}",
            environment="staging" if random.random() < 0.06 else "production",
            release=names[bisect(dates, ended)],
        )


def _bump(hour: float, peak: float, width: float) -> float:
    distance = (hour - peak + 12) % 24 - 12
    return math.exp(-((distance / width) ** 2) / 2)
