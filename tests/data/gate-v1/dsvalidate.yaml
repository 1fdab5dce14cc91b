# Version 1. Later releases must keep opening this and baseline.json: never regenerate them.
version: 1
datasets:
  - boxes.csv
exclude: [scratch]
model: torchvision-faster-rcnn
min-size: 4px
min-iou: 0
image-check: none
fail-on: warning
baseline: baseline.json
rules:
  class-unused: off
  box-too-small: error
