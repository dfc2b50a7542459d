"""The real networks, run once for each picture. Most tests of the site and the commands upload the same lawn."""

import hashlib


class RememberingNetworks:
    """Stands where `Networks` does."""

    def __init__(self, networks):
        self._networks = networks
        self.dino, self.detr, self.resnet = (_Remembering(networks, name) for name in ("dino", "detr", "resnet"))

    def __getattr__(self, name):
        return getattr(self._networks, name)


class _Remembering:
    def __init__(self, networks, name):
        self._networks, self._name, self._answers = networks, name, {}

    def __getattr__(self, name):
        return getattr(getattr(self._networks, self._name), name)

    def __call__(self, image):
        key = image.shape, hashlib.sha256(image.tobytes()).digest()
        if key not in self._answers:
            self._answers[key] = getattr(self._networks, self._name)(image)
        return self._answers[key].copy()
