"""`python -m benchmarks.blend` prints `BLENDS`. Run it when the features, the classifier or the encoders change."""

import sys

from agent_reach.embedding.encoders import load_encoders
from benchmarks.blend.fitting import constants, readings
from benchmarks.blend.registries import registries
from benchmarks.sets import AbsentError

try:
    drawn = list(registries())
except AbsentError as error:
    sys.exit(str(error))
encoders = load_encoders(None)
samples = [(registry, *reading) for registry in drawn for reading in readings(registry, encoders)]
print("BLENDS = (", *(f"    Blend{tuple(blend.tolist())}," for blend in constants(samples) + 0), ")", sep="\n")
