"""The built-in bandit policy that a user's best-arm policy is put on top of."""

from itertools import product

from regretlab.catalogue.entries import families
from regretlab.catalogue.policies import built_in_models
from regretlab.common.messages import suggestion
from regretlab.errors import RegretlabError
from regretlab.plugins.plugin import Plugin
from regretlab_kernels.declarations import Shape
from regretlab_kernels.policy import Policy

_REPLACEABLE = {"name", "game", "choose", "score_name", "uses_family", "symmetric", "refusal"}


def sampling_rule(plugin: Plugin) -> type[Policy] | None:
    """The class that the plug-in's `sampling_rule` names, if it has one."""
    name = plugin.attributes.get("sampling_rule")
    if "sampling_rule" in plugin.functions:
        raise RegretlabError(
            f"the sampling_rule of {plugin.name} should be a built-in policy's name, in quotes; to "
            "use a rule of your own, define choose(self, t)"
        )
    if name is None:
        return None
    rules = {
        key: model.declared
        for key, model in built_in_models().items()
        if model.game in ("stochastic", "adversarial") and not model.declared.revealed()
    }
    if name not in rules:
        raise RegretlabError(
            f"the sampling_rule of {plugin.name} is {name!r}, which is no built-in bandit policy; "
            f"{suggestion(str(name), rules)}"
        )
    own = {*plugin.functions, *plugin.parameters, *plugin.attributes, *plugin.state}
    for taken in sorted(own & _names(rules[name]) - _REPLACEABLE):
        raise RegretlabError(
            f"{plugin.name} defines {taken}, which {name} also does; rename it, or if it is a "
            f"parameter of {name}, set it in the sweep"
        )
    return rules[name]


def _names(rule: type[Policy]) -> set[str]:
    """The parameters, state and methods that the rule relies on, whatever family it assumes."""
    found = {each.name for each in rule.parameters()}
    for family, given in product(families().values(), [(), tuple(found)]):
        played = rule.for_family(family, given)
        found |= {*played.state(*Shape), *played.constants()}
        found |= {key for key in dir(played) if getattr(played, key) != getattr(Policy, key, None)}
    return found
