# Which preset the data is held against. The first entry wins whose format the data has.
#
#   needs          facts of clues.yaml that the log must all show
#   format         what it reads; without one, it is added to whichever trainer was chosen
#   screens-boxes  its loader drops or mends a bad box, so that only a finding with the effect nan-loss explains a NaN

- {model: deeplabcut, needs: [uses-deeplabcut], format: dlc}
- {model: openpifpaf, needs: [uses-openpifpaf], format: coco}
- {model: py-faster-rcnn, needs: [uses-py-faster-rcnn], format: voc}

- {model: ultralytics-pose, needs: [uses-ultralytics, learns-keypoints], format: yolo, screens-boxes: true}
- {model: ultralytics-segment, needs: [uses-ultralytics, learns-masks], format: yolo, screens-boxes: true}
- {model: ultralytics-obb, needs: [uses-ultralytics, learns-angles], format: yolo, screens-boxes: true}
- {model: ultralytics-detect, needs: [uses-ultralytics, learns-boxes], format: yolo, screens-boxes: true}
- {model: ultralytics, needs: [uses-ultralytics], format: yolo, screens-boxes: true}

- {model: detectron2-keypoint-rcnn, needs: [uses-detectron2, learns-keypoints], format: coco, screens-boxes: true}
- {model: detectron2-mask-rcnn, needs: [uses-detectron2, learns-masks], format: coco, screens-boxes: true}
- {model: detectron2-faster-rcnn, needs: [uses-detectron2], format: coco, screens-boxes: true}

- {model: mmdet-mask-rcnn, needs: [uses-mmdet, learns-masks], format: coco, screens-boxes: true}
- {model: mmdet-faster-rcnn, needs: [uses-mmdet], format: coco, screens-boxes: true}

- {model: rf-detr, needs: [uses-rf-detr], format: coco, screens-boxes: true}
- {model: hf-rt-detr, needs: [uses-transformers, uses-rt-detr], format: coco, screens-boxes: true}
- {model: hf-detr, needs: [uses-transformers], format: coco, screens-boxes: true}

- {model: torchvision-keypoint-rcnn, needs: [uses-torchvision, learns-keypoints], format: coco}
- {model: torchvision-mask-rcnn, needs: [uses-torchvision, learns-masks], format: coco}
- {model: torchvision-retinanet, needs: [uses-torchvision, uses-retinanet], format: coco}
- {model: torchvision-faster-rcnn, needs: [uses-torchvision], format: coco}

- {model: albumentations, needs: [uses-albumentations]}
