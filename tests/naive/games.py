"""One run of each game, played by the twins."""

from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

from tests.naive import adversarial, best_arm, environments, experts, linear, stochastic
from tests.naive.player import Setting

POLICIES = stochastic.POLICIES | adversarial.POLICIES | experts.POLICIES | best_arm.POLICIES
POLICIES |= linear.POLICIES
ASSUMED = {kind: kind for kind in ("bernoulli", "gaussian", "exponential", "poisson")}
ASSUMED |= {"beta": "bernoulli", "student-t": "gaussian"}


def twin(policy, *given):
    parameters = {
        key: value for key, value in policy.items() if key not in ("name", "family", "sigma")
    }
    return POLICIES[policy["name"]](*given, **parameters)


def setting_of(instance, policy, horizon, rng):
    """What the policy knows, or has been told to assume."""
    family = policy.get("family") or ASSUMED.get(instance["kind"], "bernoulli")
    sigma = policy.get("sigma", instance.get("sigma", 1.0) if family == "gaussian" else None)
    means = environments.true_means(instance, horizon, rng)
    sigmas = None if "sigma" in policy else instance.get("sigmas")
    return Setting(environments.size(instance), horizon, sigma, means, rng, family, sigmas)


def play(instance, policy, horizon, rng):
    """The columns of one run's row, as a dict."""
    setting = setting_of(instance, policy, horizon, rng)
    if policy["name"] in best_arm.POLICIES:
        return identify(instance, policy, setting)
    game = follow_advice if policy["name"] in experts.POLICIES else play_bandit
    return game(instance, twin(policy, setting))


def play_bandit(instance, player):
    setting, totals = player.setting, [0.0] * len(player.arms)
    for rewards in islice(
        environments.reward_vectors(instance, player, setting.rng), setting.horizon
    ):
        arm = player.choose()
        player.update(arm, rewards[arm], rewards if player.full_information else None)
        totals = [total + reward for total, reward in zip(totals, rewards, strict=True)]
    if instance["kind"] in ASSUMED:
        best = max(setting.means)
        regret = sum((best - mean) * n for mean, n in zip(setting.means, player.pulls, strict=True))
    else:
        regret = max(totals) - sum(player.sums)
    return {"regret": regret, "pulls": player.pulls, "rewards": player.sums}


def follow_advice(instance, player):
    setting = player.setting
    own, theirs = 0, [0] * setting.arms
    for t in range(setting.horizon):
        advice, outcome = environments.advice_round(instance, t, theirs, player, setting.rng)
        own += player.decide(advice) != outcome
        player.update(advice, outcome)
        theirs = [made + (says != outcome) for made, says in zip(theirs, advice, strict=True)]
    return {"regret": own - min(theirs), "mistakes": own, "best_mistakes": min(theirs)}


class Capped(Exception):
    pass


def identify(instance, policy, setting):
    pulls, means = [0] * setting.arms, setting.means
    alone = [SimpleNamespace(setting=replace(setting, arms=1, means=[mean])) for mean in means]
    rewards = [environments.reward_vectors(instance, each, setting.rng) for each in alone]

    def pull(arm):
        if sum(pulls) == setting.horizon:
            raise Capped
        pulls[arm] += 1
        return next(rewards[arm])[0]

    try:
        gap = max(means) - means[twin(policy, pull, setting)]
        correct = gap <= (policy["epsilon"] + 1e-12 if "epsilon" in policy else 0)
    except Capped:
        gap = correct = None
    return {"regret": gap, "correct": correct, "samples": sum(pulls), "pulls": pulls}
