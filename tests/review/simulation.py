"""Reviews of made-up traffic whose true rates are known. `python -m tests.review.simulation` prints the docs' table."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from random import Random
from statistics import fmean, stdev

from toolwatch.core.filters import Filter, narrowing
from toolwatch.core.review.allocation import allocate
from toolwatch.core.review.estimator import estimate, precision, recall
from toolwatch.core.review.model import Case, Draw, Sample, Stratum, Vote
from toolwatch.core.review.weights import weigh

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
LATER = MONDAY + timedelta(days=30)
TOOLS = {"common": 0.7, "second": 0.2, "third": 0.08, "rare": 0.02}
WEEKS = [Filter(start=MONDAY + timedelta(weeks=week), end=MONDAY + timedelta(weeks=week + 1)) for week in (0, 1)]


def matches(case, where):
    tests = {"start": lambda start: case.time >= start, "end": lambda end: case.time < end}
    return all(tests[name](v) if name in tests else getattr(case, name) == v for name, v in narrowing(where).items())


@cache
class Traffic:
    """Errors are likelier in rarer tools, in one service, in the second week and in one conversation in ten."""

    def __init__(self, rate, tools, by_conversation):
        tools = TOOLS if tools == len(TOOLS) else {f"t{rank}": 0.2 / rank for rank in range(1, tools + 1)}
        random = Random(0)
        self.cases, self.wrong, self.conversations, self._strata = [], [], [], {}
        while len(self.cases) < 20_000:
            time, service = MONDAY + timedelta(days=14 * random.random()), random.choice("aab")
            risk = (4 if random.random() < 0.1 else 0.6) * (1.5 if service == "b" else 0.7)
            risk *= 1.3 if time >= WEEKS[1].start else 0.7
            names = random.choices(list(tools), list(tools.values()), k=random.choice((1, 1, 2, 3, 8)))
            self.conversations.append(range(len(self.cases), len(self.cases) + len(names)))
            shared_luck = random.random()
            for tool in names:
                luck = shared_luck if by_conversation else random.random()
                wrong = luck < rate * risk * (0.8 if tools[tool] > 0.1 else 3)
                flagged = random.random() < (0.75 if wrong else 0.03)
                self.cases.append(Case(len(self.cases), time, time, service, "", "", tool, flagged))
                self.wrong.append(wrong)

    def strata(self, where):
        if where not in self._strata:
            self._strata[where] = strata = defaultdict(list)
            for case in self.cases:
                if matches(case, where):
                    strata[Stratum(case.tool, case.flagged)].append(case.id)
        return self._strata[where]

    def within(self, where):
        return [self.cases[id] for ids in self.strata(where).values() for id in ids]


class Review:
    """Draws and serves as the store does."""

    def __init__(self, traffic, random, unclear=0.0):
        self.traffic, self.random, self.unclear = traffic, random, unclear
        self.samples, self.draws, self.votes = [], [], {}

    def _add(self, clusters, **fields):
        self.random.shuffle(clusters)
        sample = Sample(id=len(self.samples) + 1, queue="values", drawn_at=LATER, arrived_before=LATER, **fields)
        self.samples.append(sample)
        fresh = [(id, cluster) for cluster, ids in enumerate(clusters) for id in ids if id not in self.votes]
        self.draws = [Draw(sample.id, id, at, cluster) for at, (id, cluster) in enumerate(fresh)] + self.draws
        return self

    def draw(self, size, where=Filter()):  # noqa: B008
        strata = self.traffic.strata(where)
        labelled = {stratum: sum(id in self.votes for id in ids) for stratum, ids in strata.items() if self.votes}
        quotas = allocate(size, {stratum: len(ids) for stratum, ids in strata.items()}, labelled, self.random)
        chosen = [[id] for stratum, quota in quotas.items() for id in self.random.sample(strata[stratum], quota.calls)]
        chance = {stratum: quota.chance for stratum, quota in quotas.items()}
        chances = {tool: (chance.get((tool, False), 0), chance.get((tool, True), 0)) for tool, _ in chance}
        return self._add(chosen, scope=where, chances=chances)

    def draw_conversations(self, size):
        chosen = self.random.sample(self.traffic.conversations, size)
        return self._add(chosen, unit="conversations", even_chance=size / len(self.traffic.conversations))

    def label(self, count, where=Filter()):  # noqa: B008
        for at, draw in enumerate(self.draws):
            if count and draw.item not in self.votes and matches(self.traffic.cases[draw.item], where):
                truth = "wrong" if self.traffic.wrong[draw.item] else "correct"
                self.votes[draw.item] = [Vote("unclear" if self.random.random() < self.unclear else truth)]
                self.draws[at], count = draw._replace(served_under=where), count - 1
        return self

    def weighted(self, where):
        ids = sorted({draw.item for draw in self.draws})
        cases = [self.traffic.cases[id]._replace(votes=self.votes.get(id, ())) for id in ids]
        return weigh(self.samples, self.draws, cases, where)


@dataclass
class Scenario:
    work: object
    rate: float = 0.08
    where: Filter = field(default_factory=Filter)
    measure: str = "rate"
    unclear: float = 0
    by_conversation: bool = False
    tools: int = len(TOOLS)


def overlapping(review):
    review.draw(100, WEEKS[0]).label(100).draw(100, WEEKS[1]).label(40)
    review.draw(100, Filter(service="b")).label(70).draw(100).label(50)


def through_filters(review):
    review.draw(400).label(80, Filter(service="b")).label(60, WEEKS[1]).label(100)


SCENARIOS = {
    "A finished sample of 200": Scenario(lambda review: review.draw(200).label(200)),
    "Half of a sample of 200": Scenario(lambda review: review.draw(200).label(100)),
    "Rare errors": Scenario(lambda review: review.draw(200).label(200), rate=0.01),
    "Rare errors, half finished": Scenario(lambda review: review.draw(200).label(100), rate=0.01),
    "Frequent errors": Scenario(lambda review: review.draw(200).label(200), rate=0.3),
    "One tool": Scenario(lambda review: review.draw(300).label(200), where=Filter(tool="second")),
    "One service": Scenario(lambda review: review.draw(300).label(300), where=Filter(service="b")),
    "200 tools, 100 labels": Scenario(lambda review: review.draw(100).label(100), tools=200),
    "Four overlapping samples": Scenario(overlapping),
    "Labelled through three filters": Scenario(through_filters),
    "A fifth of labels unclear": Scenario(lambda review: review.draw(200).label(200), unclear=0.2),
    "Conversations, half finished": Scenario(lambda review: review.draw_conversations(130).label(200)),
    "Conversations that go wrong as a whole": Scenario(
        lambda review: review.draw_conversations(130).label(400), by_conversation=True
    ),
    "The check's precision": Scenario(lambda review: review.draw(200).label(200), measure="precision"),
    "The check's recall": Scenario(lambda review: review.draw(400).label(400), rate=0.15, measure="recall"),
}


@dataclass
class Outcome:
    truth: float
    mean: float
    error_of_mean: float
    coverage: float
    width: float
    answered: float  # the share of runs with enough labels


def simulate(scenario, runs):
    traffic = Traffic(scenario.rate, scenario.tools, scenario.by_conversation)
    cases = traffic.within(scenario.where)
    share = fmean(case.flagged for case in cases)
    measure, truth = {
        "rate": (lambda items: estimate(items, share), [traffic.wrong[case.id] for case in cases]),
        "precision": (precision, [traffic.wrong[case.id] for case in cases if case.flagged]),
        "recall": (lambda items: recall(items, share), [case.flagged for case in cases if traffic.wrong[case.id]]),
    }[scenario.measure]
    rates, truth = [], fmean(truth)
    for seed in range(runs):
        review = Review(traffic, Random(seed), scenario.unclear)
        scenario.work(review)
        rates += filter(None, [measure(review.weighted(scenario.where)).rate])
    estimates = [rate.estimate for rate in rates]
    return Outcome(
        truth,
        fmean(estimates),
        stdev(estimates) / len(estimates) ** 0.5,
        fmean(rate.low <= truth <= rate.high for rate in rates),
        fmean(rate.high - rate.low for rate in rates),
        len(rates) / runs,
    )


if __name__ == "__main__":
    for title, scenario in SCENARIOS.items():
        found = simulate(scenario, 2000)
        mean = f"{found.mean:.2%} ± {found.error_of_mean:.2%}"
        print(f"| {title} | {found.truth:.2%} | {mean} | {found.coverage:.1%} | {100 * found.width:.1f} |", flush=True)
