"""Reading the pages of a PDF: by their text layer or by OCR, with the charts, tables and ink on them."""

VERSION = 3
"""Raise it when a page would be read differently, so that kept readings are not used."""
