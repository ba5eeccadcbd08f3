- id: solkin-scan
  name: solkin scan
  description: Fail on known bugs in Solidity code that is in use
  language: python
  entry: solkin scan
  # Whether a bug is in use depends on files that did not change, so the whole project is scanned.
  args: [.]
  pass_filenames: false
  files: \.sol$
- id: solkin-doc
  name: solkin doc --check
  description: Fail on missing or wrong NatSpec
  language: python
  entry: solkin doc --check
  args: [.]
  pass_filenames: false
  files: \.sol$
