Task: openfield
scorer: demo
date: Jan1
multianimalproject: false
project_path: .
video_sets:
  videos/arena.mp4:
    crop: 0, 320, 0, 240
bodyparts:
- snout
- leftear
- rightear
- tailbase
skeleton:
- [snout, leftear]
- [snout, rightear]
- [tailbase, leftear]
- [tailbase, rightear]
