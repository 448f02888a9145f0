import math

FIVE_ACTIONS = {
    "kind": "gaussian",
    "actions": [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0.7, 0.7, 0], [0.5, -0.2, 0.8]],
    "theta": [0.6, 0.3, 0.4],
    "sigma": 0.5,
}
THREE_ACTIONS = {
    "kind": "gaussian",
    "actions": [[1, 0], [0, 1], [0.99, 0.04]],
    "theta": [1, 0],
    "sigma": math.sqrt(0.1),
}
SPHERE = {"kind": "gaussian", "actions": "sphere", "theta": {"norm": 1}, "arms": 8, "dimension": 4}


def listed(actions, theta, sigma=0.5, **more):
    return {"kind": "gaussian", "actions": actions, "theta": theta, "sigma": sigma} | more


AWKWARD = {
    "duplicates": listed([[1, 0], [0, 1], [1, 0], [0, 1]], [0.8, 0.1]),
    "a zero action": listed([[0, 0], [1, 0], [0.5, 1]], [0.5, -0.8]),
    "a zero action that is best": listed([[0, 0], [1, 0], [0.5, 1]], [-0.5, -0.8]),
    "no span": listed([[1, 1, 0], [2, 2, 0], [1, 0, 0]], [0.3, 0.2, 9]),
    "more features than arms": listed([[1, 0, 2, 0, 1], [0, 1, 1, 3, 0]], [0.5, 0, 0.1, 0, 0]),
}
