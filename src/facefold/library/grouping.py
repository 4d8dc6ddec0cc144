"""When a library groups, and how."""

from contextlib import suppress

from facefold.catalog import settings, social
from facefold.library.core import Core
from facefold.records import GroupReport, GroupSettings


class Grouping(Core):
    def group(self, how: GroupSettings | None = None, *, full: bool = False) -> GroupReport:
        """Group faces into people, within the user's decisions.

        A few new faces join the people there are. Many new faces, other settings, or `full`
        regroup everyone; people keep their ids either way.
        """
        db, how = self._db, how or GroupSettings()
        with self._job():
            pack = self._pack_in_use()
            last = self.last_grouping()
            full = full or last is None or last.settings != how or settings.get(db, "regroup")
            if full or social.any_fresh(db):
                from facefold.people.regroup import regroup

                regroup(db, pack, how, full=full, progress=self.progress, notify=self.notify)
            report = self.last_grouping()
        assert report is not None
        return report

    def _group_as_before(self) -> None:
        last = self.last_grouping()
        self.group(last.settings if last else None)

    def _catch_up(self) -> None:
        """Place what scans and decisions have left waiting, unless a running job is about to."""
        db = self._db
        if settings.pack(db) and (settings.get(db, "regroup") or social.any_fresh(db)):
            with suppress(TimeoutError), self._lock.acquire(blocking=False):
                self._group_as_before()
