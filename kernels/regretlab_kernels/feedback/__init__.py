"""What a policy is told, where that differs from what happened: late, corrupted or forgotten.

A kernel's feedback is put together from one way of keeping totals (`totals`, `restart`), and
optionally `late` and `corrupted`. `adapters` makes each form of policy work with it.
"""
