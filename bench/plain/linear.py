"""Linear bandits, one run at a time, with V⁻¹ updated by the Sherman–Morrison formula.

Thompson sampling updates a Cholesky factor of V instead. Ties go to the first arm, and the ridge,
`norm`, `alpha` and `scale` are 1. A contextual run draws its actions from the cube.
"""

import math
from functools import cache

import numpy as np

from bench.plain.compiling import loop, part


@part
def multiply(matrix, vector, out):
    """Put matrix·vector in `out`, and return vectorᵀ·matrix·vector."""
    form = 0.0
    for i in range(len(vector)):
        row = 0.0
        for j in range(len(vector)):
            row += matrix[i, j] * vector[j]
        out[i], form = row, form + row * vector[i]
    return form


@part
def dot(x, y):
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@part
def radius(sigma, log_det, log_risk):
    return sigma * math.sqrt(log_det + 2 * log_risk) + 1


@part
def by_index(is_imed, rho, actions, inverse, estimate, spare):
    highest, best, arm = -np.inf, -np.inf, 0
    for k in range(len(actions) if is_imed else 0):
        highest = max(highest, dot(actions[k], estimate))
    for k in range(len(actions)):
        mean, square = dot(actions[k], estimate), rho * rho * multiply(inverse, actions[k], spare)
        if is_imed:
            index = math.log(square) - (highest - mean) ** 2 / square
        else:
            index = mean + math.sqrt(square)
        if index > best:
            best, arm = index, k
    return arm


@part
def greedy(actions, theta):
    best, arm = -np.inf, 0
    for k in range(len(actions)):
        mean = dot(actions[k], theta)
        if mean > best:
            best, arm = mean, k
    return arm


@part
def draw_theta(lower, total, sigma, rng, theta):
    for i in range(len(total)):
        theta[i] = total[i]
        for j in range(i):
            theta[i] -= lower[i, j] * theta[j]
        theta[i] /= lower[i, i]
    for i in range(len(total) - 1, -1, -1):
        theta[i] += sigma * rng.standard_normal()
        for j in range(i + 1, len(total)):
            theta[i] -= lower[j, i] * theta[j]
        theta[i] /= lower[i, i]


@part
def update_cholesky(lower, action, rest):
    for i in range(len(action)):
        rest[i] = action[i]
    for i in range(len(action)):
        length = math.sqrt(lower[i, i] ** 2 + rest[i] ** 2)
        cos, sin, lower[i, i] = lower[i, i] / length, rest[i] / length, length
        for j in range(i + 1, len(action)):
            old = lower[j, i]
            lower[j, i], rest[j] = cos * old + sin * rest[j], cos * rest[j] - sin * old


@part
def distances(actions, inverse, estimate, b, spare, solved, table):
    """Fill in V⁻¹(b − z), and the rows 0 and 1 of the table: G(z) and the lead over D(z)."""
    least = np.inf
    for z in range(len(actions)):
        for i in range(len(spare)):
            spare[i] = actions[b, i] - actions[z, i]
        if z != b:
            lead, variance = dot(spare, estimate), multiply(inverse, spare, solved[z])
            table[0, z], table[1, z] = lead * lead / variance, lead / variance
            least = min(least, table[0, z])
    return least


@part
def best_mix(actions, inverse, estimate, b, r, g, rate, spare, solved, table, rng):
    """The rows 2 to 4 of the table get the means, the bonuses and the information."""
    highest = -np.inf
    for k in range(len(actions)):
        table[2, k], table[4, k] = dot(actions[k], estimate), 0.0
        table[3, k] = r * math.sqrt(multiply(inverse, actions[k], spare))
        highest = max(highest, table[2, k] + table[3, k])
    for z in range(len(actions)):
        if z != b:
            q = math.exp(-rate * (table[0, z] - g)) if table[0, z] > g else 1.0
            for k in range(len(actions)):
                table[4, k] += (
                    q * (abs(table[1, z] * dot(solved[z], actions[k])) + table[3, k]) ** 2
                )
    gap, own = highest - table[2, b], table[4, b]
    least, other, chance = gap * gap / own, b, 0.0
    for k in range(len(actions)):
        cost, gain = table[2, b] - table[2, k], table[4, k] - own
        if gain > 0:
            p = min(max(gap / cost - 2 * own / gain, 0.0), 1.0)
            ratio = (gap + p * cost) ** 2 / (own + p * gain)
            if ratio < least:
                least, other, chance = ratio, k, p
    return other if rng.random() < chance else b


@cache
def compiled(name):
    is_linucb, is_imed = name == "linucb", name == "linear-imed"
    is_thompson, is_ids = name == "linear-thompson", name == "linear-ids"

    @loop
    def run(listed, theta, sigma, contextual, horizon, rng):
        (arms, d), actions = listed.shape, listed.copy()
        matrix, total, estimate, spare = np.eye(d), np.zeros(d), np.zeros(d), np.zeros(d)
        means, solved, table = np.zeros(arms), np.zeros((arms, d)), np.zeros((5, arms))
        regret = log_det = best = g = most_g = 0.0
        explored, b = 0, -1
        for t in range(horizon):
            if contextual or t == 0:
                best = -np.inf
                for k in range(arms):
                    for i in range(d if contextual else 0):
                        actions[k, i] = (2 * rng.random() - 1) / math.sqrt(d)
                    means[k] = dot(actions[k], theta)
                    best = max(best, means[k])
            learns = True
            if is_thompson:
                draw_theta(matrix, total, sigma, rng, estimate)
                arm = greedy(actions, estimate)
            elif is_ids:
                if b < 0:
                    b = greedy(actions, estimate)
                    g = distances(actions, matrix, estimate, b, spare, solved, table)
                log_risk = math.log(max(1.0, (t + 1) * math.log(t + 1)))
                arm, learns = b, g < radius(sigma, log_det, log_risk) ** 2
                if learns:
                    explored, most_g = explored + 1, max(most_g, g)
                    r = radius(sigma, log_det, 2 * math.log(explored))
                    rate = math.log(arms) / math.sqrt(2 * sigma**2 * most_g)
                    state = actions, matrix, estimate
                    arm, b = best_mix(*state, b, r, g, rate, spare, solved, table, rng), -1
            else:
                rho = 1.0 if is_linucb else radius(sigma, log_det, math.log(t + 1))
                arm = by_index(is_imed, rho, actions, matrix, estimate, spare)
            reward = means[arm] + sigma * rng.standard_normal()
            regret += best - means[arm]
            if not learns:
                continue
            for i in range(d):
                total[i] += reward * actions[arm, i]
            if is_thompson:
                update_cholesky(matrix, actions[arm], spare)
                continue
            growth = 1 + multiply(matrix, actions[arm], spare)
            for i in range(d):
                weight = spare[i] / growth
                for j in range(d):
                    matrix[i, j] -= weight * spare[j]
            multiply(matrix, total, estimate)
            if not is_linucb:
                log_det += math.log(growth)
        return regret

    return run


def player(instance, name):
    """A function of the horizon and the number of runs, which returns their regrets."""
    theta, rng = np.array(instance["theta"], float), np.random.default_rng(0)
    contextual = instance.get("contextual", False)
    actions = np.zeros((instance["arms"], len(theta))) if contextual else instance["actions"]
    given = np.array(actions, float), theta, float(instance.get("sigma", 1)), contextual
    compiled(name)(*given, 1, rng)
    return lambda horizon, runs: [compiled(name)(*given, horizon, rng) for _ in range(runs)]
