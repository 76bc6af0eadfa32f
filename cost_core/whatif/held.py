"""The share of its full size that a run is billed for, which auto scaling and Flex bring below 1."""

import math

import numpy as np

from cost_core.whatif.cohorts import Cohort
from cost_core.whatif.evidence import Curve
from cost_core.whatif.jobs import Job
from cost_core.whatif.prediction import as_class, only_ceiling
from cost_core.whatif.setups import Setup, machine


def held_share(job: Job, setup: Setup, growth: float, seconds: float) -> float:
    """For a run that takes `seconds`. A setup that has run is billed as it was, and sizes between follow from those."""
    if not setup.on_glue_spark:
        return 1
    if not setup.auto_scaling:
        return 1 if job.always_full else _fixed_share(job, setup)
    alike = [cohort for cohort in job.cohorts if cohort.seconds and cohort.setup.auto_scaling == setup.auto_scaling]
    same = [cohort for cohort in alike if cohort.setup == setup and growth == 1]
    if same:
        return same[-1].held_share
    if not alike:
        return min(_curve_share(job.curve, setup, growth), job.held_share) if job.curve else job.held_share
    if math.isnan(seconds):
        return alike[-1].held_share
    by_size = {cohort.setup.vcpu: cohort for cohort in alike}
    sizes = sorted(by_size)
    shares = [_share_from(job, by_size[size], setup, growth, seconds) for size in sizes]
    return float(np.interp(math.log(setup.vcpu), np.log(sizes), shares))


def _fixed_share(job: Job, setup: Setup) -> float:
    """That of the runs which give the runtime, since a Flex run that is short of workers is longer and no dearer."""
    seen = as_class(job, setup.flex)
    alike = [cohort for cohort in seen if cohort.setup.worker_type == setup.worker_type] or seen
    shares = {cohort.setup.vcpu: 1 if cohort.setup.auto_scaling else cohort.held_share for cohort in alike}
    if len(set(shares.values())) < 2:
        return next(iter(shares.values()), 1)
    sizes = sorted(shares)
    return float(np.interp(math.log(setup.vcpu), np.log(sizes), [shares[size] for size in sizes]))


def _share_from(job: Job, seen: Cohort, setup: Setup, growth: float, seconds: float) -> float:
    """Going by one auto-scaled size. Runs that report no usage are at full size in the ledger, and stay so."""
    if seen.held_share >= 1:
        return seen.held_share
    same_usage = seen.held_share * _paid_vcpu(seen.setup) * (seen.seconds or 0) / (_paid_vcpu(setup) * seconds)
    if job.curve:
        return min(1, same_usage * _curve_usage(job.curve, setup, growth) / _curve_usage(job.curve, seen.setup, 1))
    if only_ceiling(job):
        return min(1, same_usage * growth)
    # A lower ceiling holds the same work; a higher one is not trusted to save any.
    return min(1, max(seen.held_share, same_usage * growth))


def _curve_usage(curve: Curve, setup: Setup, growth: float) -> float:
    return _curve_share(curve, setup, growth) * _paid_vcpu(setup) * curve.predict(setup.vcpu / growth).seconds


def _curve_share(curve: Curve, setup: Setup, growth: float) -> float:
    idle_share = 1 - curve.held_share(setup.vcpu / growth, setup.executor_vcpu / growth)
    return 1 - idle_share * setup.vcpu / _paid_vcpu(setup)


def _paid_vcpu(setup: Setup) -> float:
    return setup.workers * machine(setup.worker_type).vcpu
