"""The base class of the built-in problems, and the interface of their report modules."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar, Protocol, cast, override, runtime_checkable

import numpy as np

import gameopt

if TYPE_CHECKING:
    from gameopt.report import Picture, Section, Table

type ReportItem = str | Table | Picture
"""An element of `Section.parts`."""
type ResultsByOptimizer = Mapping[str, Sequence[gameopt.Result]]


class ReportModule[P](Protocol):
    """The functions that the `report_module` of every problem of type `P` defines."""

    def describe_game(self, problem: P) -> str:
        """Return the rules of `problem`, as paragraphs of plain text."""

    def build_sections(self, problem: P, result: gameopt.Result) -> list[Section]:
        """Return the sections that `problem` adds to the report of `result`."""


@runtime_checkable
class StudyReportModule[P](Protocol):
    """A report module that also contributes to a study's report."""

    def build_study_parts(self, problem: P, results: ResultsByOptimizer) -> list[ReportItem]:
        """Return the report items that `problem` adds to the comparison of the optimizers in `results`."""


@runtime_checkable
class RuleTextModule[P](Protocol):
    """A report module that also describes genomes for the interactive front."""

    def build_rule_texts(self, problem: P, X: gameopt.Array) -> list[str]:
        """Return a description of each row of `X`."""


class BuiltInProblem(gameopt.Problem):
    """A problem whose report hooks delegate to a `ReportModule`, which is imported lazily to keep startup fast."""

    report_module: ClassVar[str]
    """The module's absolute name."""

    def _import_report_module(self) -> ReportModule[BuiltInProblem]:
        return cast("ReportModule[BuiltInProblem]", import_module(self.report_module))

    @override
    def describe_game(self) -> str:
        return self._import_report_module().describe_game(self)

    def report_sections(self, result: gameopt.Result) -> "list[Section]":
        """Return the sections that this problem adds to the report of `result`."""
        return self._import_report_module().build_sections(self, result)

    def study_parts(self, results: ResultsByOptimizer) -> list[ReportItem]:
        """Return the items that this problem adds to the comparison of `results`, if any."""
        module = self._import_report_module()
        return module.build_study_parts(self, results) if isinstance(module, StudyReportModule) else []

    def rule_texts(self, X: gameopt.Array) -> list[str]:
        """Return a description of each row of `X`, or empty strings if the report module provides none."""
        module = self._import_report_module()
        return module.build_rule_texts(self, X) if isinstance(module, RuleTextModule) else [""] * len(X)

    @override
    def warm_up(self) -> None:
        rng = np.random.default_rng(0)
        if isinstance(self, gameopt.MatchProblem) and self.roles:
            self.evaluate_roles({name: space.sample(1, rng) for name, space in self.roles.items()})
        else:
            self.evaluate(self.space.sample(self.min_rows, rng))
