"""Resolves which hooks of a problem apply, once, along its method resolution order.

A hook such as `known_front` describes the scoring of the class that defines it. It is *obsolete* in a subclass that
replaces that scoring, directly or through a mixin, and gameopt then uses the default hook instead.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from types import MethodType
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from .errors import GameoptError

if TYPE_CHECKING:
    from .problem import Problem

_MATCH_HOOKS = ("match", "match_batch", "play_matches", "payoff_table")
"""The hooks that define a match. Each is a faster equivalent of the preceding ones."""
_SCHEDULE_HOOKS = ("round_robin", "score_field", "field_matches")
_SCORING_HOOKS = frozenset({"score", "score_one", "score_in_detail", *_MATCH_HOOKS, "round_robin", "score_field"})
_FRONT_HOOKS = frozenset({"known_front", "proven_epsilon"})
_DERIVED_HOOKS = _FRONT_HOOKS | {
    "describe_game",
    "exploitability",
    "propose_neighbours",
    "remarks",
    "report_sections",
    "rule_texts",
    "score_in_detail",
    "stand_in",
    "study_overview",
    "study_parts",
    "usage",
}
"""The hooks that are valid only for the scoring that they were written for."""
HOOKS = (_SCORING_HOOKS | _DERIVED_HOOKS | {*_SCHEDULE_HOOKS, "blend", "constraints", "evaluate", "field"}) - {
    "proven_epsilon"
}
"""The methods whose definition determines a problem's capabilities."""


@dataclass(frozen=True)
class Capabilities:
    """The features that a problem implements, excluding its obsolete hooks."""

    has_usage: bool
    has_constraints: bool
    has_stand_in: bool
    proposes_neighbours: bool
    has_known_front: bool
    has_exploitability: bool
    has_blend: bool
    has_field: bool
    has_payoff_table: bool
    has_compiled_match: bool
    """Whether numba compiles its `match`, and no `match_batch` takes precedence."""
    is_vectorized: bool
    """Whether the scoring hook is vectorized over the genomes of a batch."""
    scores_by_matches: bool
    """Whether its scores are means over matches, so that any two genomes can play a match."""
    replaces_scoring: bool
    """Whether it changes the scores of the game that it derives from."""
    hooks: frozenset[str]
    """The names of all hooks that it defines and that apply."""
    obsolete_hooks: frozenset[str]


class _Scope(NamedTuple):
    """The attributes of one class in the method resolution order, or of the instance."""

    attributes: Mapping[str, object]
    owner: type | None
    """None for the instance."""


def _is_framework_base(cls: type) -> bool:
    return "_defines_default_hooks" in vars(cls)


def _list_scopes(problem: object) -> list[_Scope]:
    """Return the scopes that can override a default hook, most derived first."""
    classes = type(problem).__mro__
    root_index = max(index for index, cls in enumerate(classes) if _is_framework_base(cls))
    for cls in classes[root_index + 1 :]:
        if "constraints" in vars(cls) and all(
            "constraints" not in vars(derived_class) for derived_class in classes[:root_index]
        ):
            raise GameoptError(
                f"{cls.__name__}.constraints is hidden by Problem.constraints. "
                f"List {cls.__name__} first among the bases of {classes[0].__name__}."
            )
    instance_scope = _Scope({name: value for name, value in vars(problem).items() if name in HOOKS}, None)
    return [instance_scope, *(_Scope(vars(cls), cls) for cls in classes[:root_index] if not _is_framework_base(cls))]


def _find_superseded_hooks(levels: Mapping[str, int]) -> set[str]:
    """Return the inherited fast paths that would bypass a simpler hook of a more derived class."""
    superseded_hooks = set()
    for index, name in enumerate(_MATCH_HOOKS):
        if name in levels:
            faster_hooks = (*_MATCH_HOOKS[index + 1 :], *_SCHEDULE_HOOKS)
            superseded_hooks |= {
                faster_hook for faster_hook in faster_hooks if levels.get(faster_hook, -1) > levels[name]
            }
    return superseded_hooks


def _find_outdated_hooks(
    scopes: list[_Scope], levels: Mapping[str, int], hooks: Collection[str], changed_levels: Collection[int]
) -> set[str]:
    """Return the `hooks` whose defining class does not inherit from a scope at one of the `changed_levels`."""

    def is_outdated(level: int, changed_level: int) -> bool:
        owner = scopes[level].owner
        if level >= changed_level or owner is None:
            return level > changed_level
        # With multiple inheritance, a game's hook may precede a sibling class that it does not derive from.
        is_game = any(not _is_framework_base(cls) and not _SCORING_HOOKS.isdisjoint(vars(cls)) for cls in owner.__mro__)
        return is_game and scopes[changed_level].owner not in owner.__mro__

    return {
        name
        for name in hooks
        if name in levels and any(is_outdated(levels[name], changed_level) for changed_level in changed_levels)
    }


def resolve_capabilities(problem: "Problem") -> Capabilities:
    """Determine which hooks `problem` implements. The result is cached on the instance, and no class is modified.

    Args:
        problem: Any problem.

    Returns:
        A read-only record, with flags such as `has_known_front`, and the names of the `hooks` that apply.

    Raises:
        GameoptError: If the order of its base classes would drop a mixin's constraints.
    """
    capabilities = problem.__dict__.get("_capabilities")
    if capabilities is None:
        capabilities = problem.__dict__["_capabilities"] = _compute_capabilities(problem)
    return capabilities


def _compute_capabilities(problem: Problem) -> Capabilities:
    scopes = _list_scopes(problem)

    def find_levels(names: Collection[str]) -> list[int]:
        return [level for level, scope in enumerate(scopes) if any(name in scope.attributes for name in names)]

    levels = {name: hook_levels[0] for name in HOOKS | _FRONT_HOOKS if (hook_levels := find_levels([name]))}
    disabled_hooks = {name for name, level in levels.items() if scopes[level].attributes[name] is None}
    obsolete_hooks = _find_superseded_hooks(levels) | disabled_hooks
    base_level = max(find_levels(_SCORING_HOOKS), default=0)
    scoring_hooks = {*_SCORING_HOOKS, "evaluate"}
    if "field" in levels and max(find_levels(["field"])) < levels.get("score_field", -1):
        obsolete_hooks |= {"score_field", "field_matches"}  # They assume the base class's fixed opponents.
        scoring_hooks.add("field")
    if levels.get("score_one", base_level) < min(base_level, levels.get("score", base_level)):
        obsolete_hooks.add("score")

    scoring_change_levels = [level for level in find_levels(scoring_hooks) if level < base_level]
    obsolete_hooks |= _find_outdated_hooks(scopes, levels, _DERIVED_HOOKS, scoring_change_levels)
    domain_hooks = {"constraints", "field", "objectives", "space"} - problem.option_fields().keys()
    domain_change_levels = [level for level in find_levels(domain_hooks) if level < base_level]
    obsolete_hooks |= _find_outdated_hooks(scopes, levels, _FRONT_HOOKS, domain_change_levels)
    if "proven_epsilon" in vars(problem):
        levels["proven_epsilon"] = min(find_levels(["setup", "__init__"]), default=0)
    if "known_front" in obsolete_hooks or levels.get("known_front", len(scopes)) < levels.get("proven_epsilon", 0):
        obsolete_hooks.add("proven_epsilon")

    hooks = frozenset(levels.keys() - obsolete_hooks)
    is_match_problem = hasattr(type(problem), "payoff_table")
    is_match_jitted = is_match_problem and hasattr(getattr(problem, "match", None), "py_func")
    has_compiled_match = is_match_jitted and "match_batch" not in hooks
    is_vectorized = has_compiled_match or not hooks.isdisjoint(_MATCH_HOOKS[1:] if is_match_problem else ["score"])
    if hasattr(problem._wrapped, "_wrapped"):  # A view of another problem.
        is_vectorized = resolve_capabilities(cast("Problem", problem._wrapped)).is_vectorized
    return Capabilities(
        has_usage="usage" in hooks or "score_in_detail" in hooks,
        has_constraints="constraints" in hooks,
        has_stand_in="stand_in" in hooks,
        proposes_neighbours="propose_neighbours" in hooks,
        has_known_front="known_front" in hooks,
        has_exploitability="exploitability" in hooks,
        has_blend="blend" in hooks,
        has_field="field" in hooks,
        has_payoff_table="payoff_table" in hooks,
        has_compiled_match=has_compiled_match,
        is_vectorized=is_vectorized,
        scores_by_matches=is_match_problem and "score" not in hooks | obsolete_hooks,
        replaces_scoring=bool(scoring_change_levels),
        hooks=hooks,
        obsolete_hooks=frozenset(obsolete_hooks),
    )


def get_hook(problem: Problem, name: str) -> Callable[..., Any]:
    """Return the bound method `name` of `problem`, or gameopt's default if that method is obsolete."""
    if name not in resolve_capabilities(problem).obsolete_hooks:
        return getattr(problem, name)
    bases = [cls for cls in type(problem).__mro__ if _is_framework_base(cls) and name in vars(cls)]
    return MethodType(vars(bases[-1])[name], problem)


def get_proven_epsilon(problem: Problem) -> float:
    """Return `problem.proven_epsilon`, or infinity if it was declared for another front."""
    is_obsolete = "proven_epsilon" in resolve_capabilities(problem).obsolete_hooks
    return float("inf") if is_obsolete else float(problem.proven_epsilon)
