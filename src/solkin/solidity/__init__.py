"""Solidity text turned into definitions, tokens, statements and syntax sequences."""
