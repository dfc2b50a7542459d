"""The COCO reader, trainers and evaluation."""
