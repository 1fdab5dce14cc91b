- id: dsvalidate
  name: dsvalidate
  description: Check the datasets that dsvalidate.yaml lists. Needs dsvalidate on the PATH.
  entry: dsvalidate lint
  language: system
  # A dataset is checked whole: a change to one file, or a deleted image, can break the others.
  pass_filenames: false
  always_run: true
