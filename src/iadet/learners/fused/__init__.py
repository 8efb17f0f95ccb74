"""The default learner: a small head on frozen features, a frozen COCO detector, and a stacker that weighs the two."""
