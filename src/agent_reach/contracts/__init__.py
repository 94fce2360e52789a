"""The typed, frozen data that crosses every seam."""
