"""Pretrained backbones, and the one place that runs them on CPU or CUDA."""
