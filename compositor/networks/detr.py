"""DETR (Carion et al., 2020), which finds COCO's 80 kinds of object."""

import numpy as np
import torch
from torchvision.ops import box_convert, clip_boxes_to_image
from transformers import DetrForObjectDetection

from compositor.geometry import Array
from compositor.networks import runtime
from compositor.networks.catalogue import DETR

THRESHOLD = 0.7


class Detr:
    def __init__(self) -> None:
        self.model = runtime.load(DetrForObjectDetection, DETR)
        self.model.model.backbone.to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def __call__(self, image: Array) -> Array:
        """For (H, W, 3) uint8 sRGB: (N, 6) rows of x0, y0, x1, y1 in its pixels, COCO category id and score."""
        height, width = image.shape[:2]
        output = self.model(runtime.batch(image))
        scores, categories = output.logits[0].float().softmax(-1)[:, :-1].max(-1)
        boxes = box_convert(output.pred_boxes[0].float(), "cxcywh", "xyxy")
        boxes = clip_boxes_to_image(boxes * boxes.new_tensor([width, height] * 2), (height, width))
        found = np.column_stack([runtime.array(column) for column in (boxes, categories, scores)])
        return found[found[:, 5] >= THRESHOLD]
