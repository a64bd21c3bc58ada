# A commit that only deletes a parent names no file, so every hook always runs.
- id: beget-render
  name: beget render
  description: Renders what is staged, and fails until the output is staged too. Needs beget on PATH.
  entry: beget render --staged
  language: system
  pass_filenames: false
  always_run: true
- id: beget-check
  name: beget check
  description: Fails if the staged output is out of date, and writes nothing. Needs beget on PATH.
  entry: beget render --staged --check
  language: system
  pass_filenames: false
  always_run: true
- id: beget-render-source
  name: beget render
  description: The same as beget-render, with beget built from source.
  entry: beget render --staged
  language: rust
  pass_filenames: false
  always_run: true
- id: beget-check-source
  name: beget check
  description: The same as beget-check, with beget built from source.
  entry: beget render --staged --check
  language: rust
  pass_filenames: false
  always_run: true
- id: beget-render-wheel
  name: beget render
  description: The same as beget-render, with beget installed from the release's Python wheel.
  entry: beget render --staged
  language: python
  pass_filenames: false
  always_run: true
- id: beget-check-wheel
  name: beget check
  description: The same as beget-check, with beget installed from the release's Python wheel.
  entry: beget render --staged --check
  language: python
  pass_filenames: false
  always_run: true
