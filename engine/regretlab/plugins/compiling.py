"""From a captured policy to a policy class, and from its errors back to the user's lines."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from regretlab.catalogue.labels import with_values
from regretlab.errors import RegretlabError
from regretlab.plugins.bytecode import layout, reads_attribute
from regretlab.plugins.capture import WAY_OUT
from regretlab.plugins.captured import Captured, LibraryName, Place, digest
from regretlab.plugins.copying import Copier
from regretlab.plugins.plugin import FORMULAS, OTHER_FORMS, STATE_ANNOTATIONS, Plugin
from regretlab.plugins.remedies import CARET, RULES, cause, culprit, explanation, is_ours
from regretlab.plugins.sampling_rule import sampling_rule
from regretlab_kernels import declarations
from regretlab_kernels.declarations import Parameter
from regretlab_kernels.forms.index import IndexPolicy
from regretlab_kernels.jit.caching import cached_on_disk, code_digest
from regretlab_kernels.jit.internals import last_failed_line
from regretlab_kernels.parameters import Real, Whole
from regretlab_kernels.policy import Policy
from regretlab_kernels.user_code.forms import (
    Numbers,
    UserClass,
    UserFormula,
    UserFunctions,
)
from regretlab_kernels.user_code.schedule import UserSchedule
from regretlab_kernels.user_code.trials import Uncompilable

_ANNOTATIONS = {
    float: Real,
    int: Annotated[Whole, Field(gt=-(2**53), lt=2**53)],
    bool: Annotated[bool, Field(strict=True)],
}
_copies: dict[str, dict[str, Any]] = {}  # They are kept, so that Numba compiles each only once.


class Obstacle(NamedTuple):
    place: Place
    reason: str


class Compiler:
    def __init__(self, plugin: Plugin) -> None:
        self.plugin = plugin
        captured = [part for part in plugin.parts if isinstance(part, Captured)]
        lines = [(each.fingerprint, layout(each.code)) for each in captured]
        limits = {name: each.python_type for name, each in self._parameters(False).items()}
        names = [*plugin.bases, *(part for part in plugin.parts if isinstance(part, LibraryName))]
        ours = [each.imported() for each in names if each.module.startswith("regretlab")]
        code = code_digest(Compiler, Copier, sampling_rule(plugin), *ours)
        self.key = digest(
            code, plugin.form, plugin.fingerprint, list(plugin.functions), limits, lines
        )
        self._files = {f"<plug-in {self.key} {n}>": each for n, each in enumerate(captured)}
        if self.key not in _copies:
            _copies[self.key] = Copier(self._files).copy(plugin.functions)
        self._functions = _copies[self.key]
        self.notice: str | None = None  # why a formula does not get both kernels

    def policy(self) -> type[Policy]:
        if self.plugin.form == "class":
            return self._compilable(lambda *_: UserClass(self._class())).policy()
        if self.plugin.is_formula:
            return self._formula_policy()
        functions = self._compilable(lambda own, _: UserFunctions(own, **self._functions))
        return functions.policy(self.plugin.name)

    def formula(self) -> UserFormula:
        """The plug-in's one function, in the fastest form that compiles."""
        plugin = self.plugin
        formula = self._compilable(partial(UserFormula, self._functions["formula"]))
        # The rewriting changes the rounding. Without a logarithm, that could part arms that tie.
        if {"pulls", "t"} <= plugin.wanted and "log" in plugin.library_names:
            rewritten = replace(formula, divides_by_root=True)
            formula = formula if self._obstacle(rewritten, "lanes") else rewritten
        if obstacle := self._obstacle(formula, "lanes"):
            never_leaps = plugin.form in OTHER_FORMS
            limit = "runs one run at a time" + ("" if never_leaps else " and cannot leap")
            self._note_limit(limit, obstacle)
            return replace(formula, one_run_at_a_time=True)
        return formula

    def schedule(self) -> UserSchedule:
        return self._compilable(partial(UserSchedule, self._functions["formula"]))

    def _note_limit(self, limit: str, obstacle: Obstacle) -> None:
        quoted = f" (`{obstacle.place.text}`)" if obstacle.place.text else ""
        self.notice = (
            f"{self.plugin.name} {limit}, because of {culprit(obstacle.reason)}{obstacle.place}"
            f"{quoted}; for full speed, keep to arithmetic, sqrt, log, exp, abs, min, max and "
            "regretlab.where"
        )

    def _formula_policy(self) -> type[Policy]:
        plugin, formula = self.plugin, self.formula()
        could_leap = not self.notice and "rng" not in plugin.wanted
        if could_leap and (obstacle := self._obstacle(formula, "intervals")):
            self._note_limit("steps but cannot leap", obstacle)
        options = {role: each for role, each in self._functions.items() if role != "formula"}
        options |= plugin.attributes | {"name": plugin.name}
        if plugin.form != "index_policy":
            return formula.policy(FORMULAS[plugin.form], options, is_kl_bound=False)
        solves = "kl_upper" in plugin.library_names or "family" in plugin.wanted
        could_screen = solves and "t" in plugin.wanted and not {"best_mean", "rng"} & plugin.wanted
        is_kl_bound = could_screen and not self._obstacle(formula, "kl bound")
        options = {"rounds_per_pull": 150 if solves else 300} | options
        return formula.policy(IndexPolicy, options, is_kl_bound=is_kl_bound)

    @cached_property
    def takes_varying_t(self) -> bool:
        """Whether the formula can be given a different t in each lane."""
        return not self._obstacle(self.formula(), "lanes of t")

    def _class(self) -> type[Policy]:
        plugin = self.plugin
        members = self._functions | plugin.attributes | plugin.parameters | {"name": plugin.name}
        hints = {name: each.annotation for name, each in self._parameters(True).items()}
        hints |= {name: STATE_ANNOTATIONS[shape] for name, shape in plugin.state.items()}
        for name, kind in plugin.computed.items():
            members[name] = getattr(declarations, kind)(members[name])
            hints[name] = plugin.limits.get(name, Real)
        # Only a class that reads the horizon needs a run of its own for each horizon.
        reads_horizon = any(reads_attribute(each.code, "horizon") for each in self._files.values())
        if reads_horizon and "horizon" not in members | hints:
            members["horizon"], hints["horizon"] = (
                declarations.constant(lambda horizon: horizon),
                int,
            )
        bases = tuple(base.imported() for base in plugin.bases)
        if rule := sampling_rule(plugin):
            bases, members["rule_class"] = (*bases, rule), rule
        return type(
            "Policy", bases, {"score_name": "scores"} | members | {"__annotations__": hints}
        )

    def _parameters(self, whole: bool) -> dict[str, Parameter]:
        """With `whole`, a default that is an int makes its parameter an int, and not a float."""
        found = {}
        for name, default in self.plugin.parameters.items():
            kind = type(default) if whole or isinstance(default, bool) else float
            annotation = self.plugin.limits.get(name, _ANNOTATIONS[kind])
            found[name] = Parameter(name, name, annotation, kind(default))
        return found

    def _compilable(self, make: Callable[[list[Parameter], bool], Any]) -> Any:
        """`make(parameters, whole)`, where numbers are floats unless the code needs ints."""
        for whole in (False, True):
            choice = make([*self._parameters(whole).values()], whole)
            if (obstacle := self._obstacle(choice, "floats")) is None:
                return choice
            if cause(obstacle.reason) == CARET:  # With ints, c^2 would compile, wrongly.
                break
        assert obstacle is not None
        reason = f"{self.plugin.name} cannot be compiled: {cause(obstacle.reason)}"
        form = self.plugin.form
        raise obstacle.place.fault(
            reason, RULES.get(form), None if form in OTHER_FORMS else WAY_OUT
        )

    def _obstacle(self, code: Any, numbers: Numbers) -> Obstacle | None:
        def attempt() -> Any:
            try:
                return code.try_with(numbers)
            except Uncompilable as refusal:
                return refusal.args

        kinds = [each.python_type for each in getattr(code, "parameters", ())]
        flags = [value for value in vars(code).values() if isinstance(value, bool)]
        found = cached_on_disk(f"trial-{digest(self.key, numbers, kinds, flags)}", attempt)
        return Obstacle(self._place(*found[1:]), found[0]) if found else None

    @contextmanager
    def explaining_faults(self, parameters: Mapping[str, Any]) -> Iterator[None]:
        """A kernel can hold several plug-ins. A policy takes the errors that no other claims."""
        name, functions = with_values(self.plugin.name, parameters), self.plugin.functions
        try:
            yield
        except RegretlabError:
            raise
        except Exception as fault:
            if reason := explanation(fault, name, self.plugin.form):
                function = functions.get("choose") or next(iter(functions.values()))
                raise function.place().fault(reason) from None
            file, line = last_failed_line()
            if self.plugin.form in OTHER_FORMS and (file not in self._files or is_ours(fault)):
                raise
            first_line = f"{name} raised {type(fault).__name__}: {fault}".partition("\n")[0]
            raise self._place(file, line).fault(first_line.rstrip(": ")) from None

    def _place(self, file: str, line: int | None) -> Place:
        if file not in self._files:
            return next(iter(self.plugin.functions.values())).place()
        function = self._files[file]
        return function.place(line + function.code.co_firstlineno - 1 if line else None)
