- id: dsvalidate
  name: dsvalidate
  description: Check the datasets that dsvalidate.yaml lists. Installs dsvalidate, unless it is on the PATH.
  entry: scripts/launch lint
  language: script
  # A dataset is checked whole: a change to one file, or a deleted image, can break the others.
  pass_filenames: false
  always_run: true
