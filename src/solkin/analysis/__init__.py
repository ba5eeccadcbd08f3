"""What solkin works out about code: origins, changes, bugs, clones and clusters."""
