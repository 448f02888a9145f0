"""LinUCB on many runs at once, in one JAX scan. It counts in float32, and ties go to arm 0."""

import math

import jax
import jax.numpy as jnp


def player(instance, horizon, runs):
    """A call that plays all the runs, and returns their regrets."""
    theta, contextual = jnp.array(instance["theta"]), instance.get("contextual", False)
    d = len(theta)

    def play_round(state, key):
        inverses, totals, regrets = state
        for_actions, for_noise = jax.random.split(key)
        if contextual:
            shape, side = (runs, instance["arms"], d), 1 / math.sqrt(d)
            actions = jax.random.uniform(for_actions, shape, minval=-side, maxval=side)
        else:
            actions = jnp.array(instance["actions"])[None]
        solved, means = actions @ inverses, actions @ theta
        widths = jnp.sqrt(jnp.sum(solved * actions, axis=2))
        arms = jnp.argmax(jnp.einsum("rkd,rd->rk", solved, totals) + widths, axis=1)
        pulled, direction = (
            jnp.take_along_axis(each, arms[:, None, None], axis=1)[:, 0]
            for each in (actions, solved)
        )
        paid = pulled @ theta
        growth = 1 + jnp.sum(direction * pulled, axis=1)
        inverses -= direction[:, :, None] * (direction / growth[:, None])[:, None]
        totals += (paid + jax.random.normal(for_noise, (runs,)))[:, None] * pulled
        return (inverses, totals, regrets + means.max(axis=1) - paid), None

    @jax.jit
    def play(key):
        start = jnp.tile(jnp.eye(d), (runs, 1, 1)), jnp.zeros((runs, d)), jnp.zeros(runs)
        return jax.lax.scan(play_round, start, jax.random.split(key, horizon))[0][2]

    compiled = play.lower(jax.random.key(0)).compile()
    return lambda: compiled(jax.random.key(0)).block_until_ready()
