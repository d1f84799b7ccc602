"""Moved to `core.faults`."""

from workbench.core.faults import report_fault

__all__ = ["report_fault"]
