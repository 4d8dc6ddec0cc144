"""The command line: parse, call, print. Heavy imports stay inside the commands."""

from facefold.cli.app import main

__all__ = ["main"]
