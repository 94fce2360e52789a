"""Layouts that have been used in development. Only `final` is kept aside."""

from benchmarks.records.held_out_a import A
from benchmarks.records.held_out_b import B
from benchmarks.records.held_out_c import C

LAYOUTS = (A, B, C)
