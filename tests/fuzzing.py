"""Seeded damage to bytes and to JSON."""

import copy

ODD = [None, True, -1, 0, 0.5, 1e-300, 1e30, -1e30, 10**30, float("nan"), "", "../x", "a\0", "é" * 300, [], [[]], {}]


def damaged(content, chance):
    """Mostly near the ends, where a ZIP keeps its structure."""
    result = bytearray(content[: chance.randrange(1, len(content))] if chance.random() < 0.2 else content)
    for _ in range(chance.randint(1, 5)):
        result[chance.choice([chance.randrange(len(result)), chance.randrange(-250, 80) % len(result)])] = (
            chance.randrange(256)
        )
    return bytes(result)


def mutated(value, chance):
    """With one part, at any depth, dropped or replaced."""
    result = parent = copy.deepcopy(value)
    while True:
        key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and chance.random() < 0.9):
            break
        parent = parent[key]
    if chance.random() < 0.1:
        del parent[key]
    else:
        parent[key] = chance.choice(ODD)
    return result
