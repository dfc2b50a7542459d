"""What the benchmark's figures should be on two cores, by their names."""

_AT_MOST = {
    "12 MP: upload to preview, ms": 500,
    "12 MP: upload to full JPEG, ms": 800,
    "12 MP: drag to preview, ms": 80,
    "12 MP: shuffle, ms": 200,
    "a crowd from file to file, ms": 5000,
    "drag in a crowd, ms": 150,
    "nine nearest, ms": 25,
    "erase one person, 12 MP, ms": 2000,
    "import from a photo, 640 px, ms": 2000,
    "import from a photo, 12 MP, ms": 2000,
    "slowest export, ms": 20_000,
    "largest peak, MB": 1500,
    "95th percentile of pages, ms": 200,
    "answers of 400 or above": 0,
}
_AT_LEAST = {
    "times as fast, with bfloat16": 7,
    "times as fast, without bfloat16": 4.5,
    "variants a second": 25,
    "recall@9": 0.97,
    "exports waiting, median": 64,
    "pictures a second, on a GPU": 50,
}


def verdict(name: str, value: float) -> str:
    """Such as "aim ≤ 80: met". Empty for a figure that has no aim."""
    if name in _AT_MOST:
        return f"aim ≤ {_AT_MOST[name]:,}: {'met' if value <= _AT_MOST[name] else 'missed'}"
    if name in _AT_LEAST:
        return f"aim ≥ {_AT_LEAST[name]:,}: {'met' if value >= _AT_LEAST[name] else 'missed'}"
    return ""
