"""What differs between Chinese and English. The words themselves are data, in `zh/` and `en/`."""
