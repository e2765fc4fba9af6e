"""The wording of each convergence status, for the reports of runs and of studies."""

from typing import NamedTuple

from gameopt.analysis.convergence import ConvergenceStatus


class StatusLabel(NamedTuple):
    """The wording of one status."""

    run_headline: str
    """A sentence about one run. It may contain the placeholder `{goal}`."""
    study_phrase: str
    """The predicate that follows a count of runs."""


STATUS_LABELS: dict[ConvergenceStatus, StatusLabel] = {
    "reached": StatusLabel("The run converged: it reached {goal}.", "reached the best that is known"),
    "close": StatusLabel("The run converged close to {goal}.", "levelled off close to the best that is known"),
    "stalled": StatusLabel("The run stalled short of {goal}.", "levelled off short of the best that is known"),
    "levelled off": StatusLabel(
        "The run stopped improving, which does not show that its result is optimal.", "levelled off"
    ),
    "improving": StatusLabel("The run has not converged: it was still improving.", "kept improving"),
    "unsettled": StatusLabel("The run has not converged: it was still moving up and down.", "did not settle"),
    "no gain": StatusLabel("The run did not improve on its first generation.", "never beat the first generation"),
    "too short": StatusLabel("The run is too short to tell whether it converged.", "ended too soon to tell"),
    "noisy": StatusLabel("Scores are noisy, so one run cannot show whether it converged.", "had noisy scores"),
    "stand-in": StatusLabel(
        "The search ran on a stand-in, and its few real scores cannot show whether it converged.",
        "searched on a stand-in, with too few real scores to tell",
    ),
    "unmeasured": StatusLabel(
        "Its genomes only played each other, so no fixed measure shows whether the run converged.",
        "left no scores to judge by",
    ),
    "infeasible": StatusLabel("The run found no feasible genome.", "found no feasible genome"),
}
