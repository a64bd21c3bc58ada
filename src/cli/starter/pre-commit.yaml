repos:
- repo: local
  hooks:
  - id: beget-render
    name: beget render
    entry: ENTRY
    language: system
    pass_filenames: false
    always_run: true
