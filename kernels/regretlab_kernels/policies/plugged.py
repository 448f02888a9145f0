"""Users' functions as policies."""

from dataclasses import replace
from typing import Any

import numpy as np

from regretlab_kernels.machine import jitable
from regretlab_kernels.machine.plugins.calls import (
    LENT,
    OF_AN_ARM,
    SHRUNK,
    Plugged,
    arguments_of,
    call_of,
)
from regretlab_kernels.machine.plugins.lending import copied
from regretlab_kernels.policies.index import index_policy
from regretlab_kernels.protocol import Policy, Seat


class NoSuchArm(IndexError):
    """A policy chose an arm that does not exist. The arguments are it, the count of arms, and t."""


def index(plugged: Plugged, *, one_at_a_time: bool, uses_kl_upper: bool) -> Policy:
    (formula,) = plugged.functions
    statistics = {name: name for name in arguments_of(formula) if name not in plugged.parameters}
    if plugged.casts.get("pulls") == SHRUNK:
        statistics["pulls"] = "shrink"
    settings = {name: f"setting{place}" for place, name in enumerate(plugged.parameters)}
    head = ", ".join([*statistics.values(), *(f"{setting}=0" for setting in settings.values())])
    if one_at_a_time:
        statistics |= {name: f"first_lane(True, {name})" for name in OF_AN_ARM}
    # `index_policy` tries its shortcut on an index that calls something of this name.
    callee = "kl_upper" if uses_kl_upper and not one_at_a_time else "formula"
    call = call_of(head, formula, statistics | settings, plugged, callee)
    policy = index_policy(call, checked=True)
    assert policy.on_gaussian is not None
    on_gaussian = replace(policy.on_gaussian, one_at_a_time=one_at_a_time)
    return replace(policy, one_at_a_time=one_at_a_time, on_gaussian=on_gaussian)


def stateful(plugged: Plugged) -> Policy:
    places = {name: place for name, (_, place) in LENT.items()}
    places |= {name: f"seat.settings[{place}]" for place, name in enumerate(plugged.parameters)}
    start, pick, learn = plugged.functions
    start = call_of("seat", start, places, plugged)
    pick = call_of("seat, t, state", pick, places, plugged)
    learn = call_of("seat, t, pull", learn, places | {"state": "seat.own"}, plugged)

    @jitable
    def choose_from(seat: Seat, t: int, state: Any) -> int:
        arm = pick(seat, t, state)
        if not 0 <= arm < seat.arms:
            raise NoSuchArm(arm, seat.arms, t)
        return int(np.intp(arm))

    @jitable
    def choose(seat: Seat, t: int) -> int:
        return choose_from(seat, t, seat.own)

    @jitable
    def rehearse(seat: Seat, t: int) -> int:
        return choose_from(seat, t, copied(seat.own))

    return Policy(choose, learn, start, one_at_a_time=True, rehearse=rehearse)
