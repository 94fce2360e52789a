"""Synthetic batch records whose right verdicts are known, and the scoring of the product on them."""
