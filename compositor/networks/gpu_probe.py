"""A script that tries each visible CUDA device, and prints a JSON list: null if it works, or else the error."""

import json

import torch


def failure(index: int) -> str | None:
    """Why the device cannot run a half-precision convolution and matrix product, or None if it can."""
    try:
        ones = torch.ones(1, 1, 8, 8, dtype=torch.float16, device=f"cuda:{index}")
        torch.conv2d(ones @ ones, ones).item()
    except Exception as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


if __name__ == "__main__":
    print(json.dumps([failure(index) for index in range(torch.cuda.device_count())]))
