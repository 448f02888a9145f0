"""The options that make a policy forget, and which policies can play which changing instances."""

from typing import Annotated, Any, Literal

from pydantic import Field

from regretlab.catalogue.entries import Instance
from regretlab_kernels.parameters import BEST_ARM_GAMES, MAX_HORIZON, Real, Whole

RoundCount = Annotated[Whole, Field(ge=1, le=MAX_HORIZON)]
FORGETTING: dict[str, Any] = {
    "window": RoundCount,
    "discount": Annotated[Real, Field(gt=0, le=1)],
    "restart": Literal["glr"],
}


def feedback_refusal(policy: Any, instance: Instance) -> str | None:
    """Why a policy's entry cannot forget, or play changing means or altered feedback."""
    declared = policy.declared
    if policy.game in BEST_ARM_GAMES and (instance.means_move or instance.alters_feedback):
        return (
            "best-arm policies need fixed means and immediate rewards; "
            "remove segments, drift, schedule, corruption, delay and batch"
        )
    if instance.means_move and "true_means" in declared.revealed():
        return "it is defined for fixed means only; use fixed-arm"
    if instance.alters_feedback and declared.has_full_information():
        return (
            "it sees every arm's reward, and corruption, delay and batch are for bandit feedback; "
            "use exp3"
        )
    if not policy.forgetting:
        return None
    option, *others = policy.forgetting
    if others:
        return f"{' and '.join(policy.forgetting)} are each a way to forget; keep only one"
    if not policy.compiled_class(instance).can_forget:
        return f"{option} acts on the sample means, which initial and step_size replace; keep one"
    if instance.kind == "predicting":
        return f"this adversary cannot predict a policy that forgets; remove {option}"
    if option == "restart" and not policy.assumed_family(instance).defines("divergence"):
        remedy = 'give the policy one, such as family = "gaussian" with a sigma'
        return (
            f"the restart test needs a model of the rewards, and {instance.kind} arms have none; "
            + (remedy if "family" in policy.options else "use window or discount")
        )
    return None
