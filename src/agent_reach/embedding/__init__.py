"""Text encoders: fetched and converted once, then run on the CPU with no network."""
