"""Layouts kept aside: the product is measured on them, and never adjusted to them."""

from benchmarks.records.held_out_a import A
from benchmarks.records.held_out_b import B
from benchmarks.records.held_out_c import C

LAYOUTS = (A, B, C)
