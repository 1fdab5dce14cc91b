train: images/train
val: images/val
names:
  0: pedestrian
  1: car
