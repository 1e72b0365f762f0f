"""A campaign's books. A failure's test is written as soon as it is seen, so that nothing later can lose it."""

import pickle
import time
from dataclasses import replace
from pathlib import Path

from ..soundness import Examination
from ._reproducers import write_test
from ._results import Campaign, Failure, Sighting
from ._trials import Job, Outcome, Signature, signature


class Ledger:
    def __init__(self, job: Job, campaign: Campaign, folder: Path | None) -> None:
        self.job, self.campaign, self._folder = job, campaign, folder
        self.smallest: dict[Signature, Outcome] = {}
        self._failures: dict[Signature, Failure] = {}
        self._earlier = set(folder.glob("test_*.py")) if folder else set()
        self._started = time.monotonic()

    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def _sighting(self, number: int) -> Sighting:
        return Sighting(first_case=number, seconds=self.elapsed(), cpu_seconds=self.campaign.cpu_seconds)

    def _write(self, failure: Failure) -> None:
        if self._folder is None:
            return
        draft, failure.test = failure.test, write_test(failure, self.job.catalogue, self._folder)
        if draft and draft != failure.test and draft not in self._earlier:
            draft.unlink(missing_ok=True)
            draft.with_suffix(".npz").unlink(missing_ok=True)

    def _add_failure(self, key: Signature, number: int, found: Examination) -> None:
        (case, schedule), problem = self.job.trial(number), found.problems[0]
        self._failures[key] = failure = Failure(
            symptom=problem.symptom,
            path=found.path,
            location=problem.location,
            message=problem.message,
            case=case,
            repaired=found.repaired,
            schedule=schedule,
            seen=self._sighting(number),
        )
        self.campaign.failures.append(failure)
        self._write(failure)

    def enter(self, outcome: Outcome) -> None:
        campaign, (number, weight, found, cpu_seconds) = self.campaign, outcome
        campaign.cases += 1
        campaign.unjudged += not found.judged
        campaign.paths[found.path] += 1
        campaign.cpu_seconds += cpu_seconds
        sightings = [campaign.defects.setdefault(name, self._sighting(number)) for name in found.defects]
        if key := signature(found):
            if key not in self._failures:
                self._add_failure(key, number, found)
            sightings.append(self._failures[key].seen)
            smallest = self.smallest.setdefault(key, outcome)
            if (weight, number) < (smallest.weight, smallest.number):
                self.smallest[key] = outcome
        for sighting in sightings:
            sighting.cases, sighting.first_case = sighting.cases + 1, min(sighting.first_case, number)

    def enter_shrunk(self, key: Signature, shrunk: bytes) -> None:
        failure = self._failures[key]
        arguments, chip, failure.schedule, found = pickle.loads(shrunk)
        failure.case = replace(failure.case, arguments=arguments, chip=chip)
        failure.message, failure.repaired, failure.shrunk = found.problems[0].message, found.repaired, True
        self._write(failure)
