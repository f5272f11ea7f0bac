- id: oban2ojs-lint
  name: oban2ojs lint
  description: Check Oban workers and configuration, and what moving them to OJS would change.
  entry: oban2ojs lint .
  language: python
  files: '(\.exs?|oban2ojs\.toml)$'
  pass_filenames: false
- id: oban2ojs-check
  name: oban2ojs convert --check
  description: Fail when the generated project is behind the Elixir. Give --target and --out as args.
  entry: oban2ojs convert . --check
  language: python
  files: '(\.exs?|oban2ojs\.toml)$'
  pass_filenames: false
