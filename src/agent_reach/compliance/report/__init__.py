"""Checks as PDFs, in the regulation's language."""

from agent_reach.compliance.report.folder import write_summary
from agent_reach.compliance.report.record import write_report

__all__ = ["write_report", "write_summary"]
