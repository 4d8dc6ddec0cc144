"""What leaves the library: a folder per person, and face tags in sidecars."""

from facefold.export.report import Change, ExportReport
from facefold.export.run import export_photos, export_selection
from facefold.export.tags import TagReport, write_tags

__all__ = ["Change", "ExportReport", "TagReport", "export_photos", "export_selection", "write_tags"]
