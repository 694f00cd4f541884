"""The roster's revisions, by which a station knows what each door has yet to get."""

from pulsegate.store.connection import Connection


class Changes:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def revision(self) -> int:
        return int(self._db.value("SELECT roster_revision FROM state"))

    def note(self, person_id: str | None = None) -> None:
        """Notes a change to a person or, with none, to something shared, such as a schedule."""
        self._db.query("UPDATE state SET roster_revision = roster_revision + 1")
        if person_id:
            self._db.query("REPLACE INTO changes SELECT ?, roster_revision FROM state", person_id)

    def between(self, after: int, up_to: int, limit: int | None = None) -> list[tuple[int, str]]:
        """Each person who last changed in this range, as a revision and an id, erased or not."""
        select = "SELECT revision, person FROM changes WHERE revision > ? AND revision <= ?"
        return self._db.query(f"{select} ORDER BY revision LIMIT ?", after, up_to, limit or -1)

    def knows(self, person_id: str) -> bool:
        """Whether this person has ever been on the roster."""
        return bool(self._db.value("SELECT 1 FROM changes WHERE person = ?", person_id))

    def everyone_ever(self) -> set[str]:
        """The ids of all who are on the roster or have been."""
        return set(self._db.column("SELECT person FROM changes"))

    def last_erasure(self) -> int:
        """The revision at which someone last left the roster, or 0."""
        gone = "person NOT IN (SELECT id FROM people)"
        return int(self._db.value(f"SELECT max(revision) FROM changes WHERE {gone}") or 0)

    def count_after(self, revision: int) -> int:
        return int(self._db.value("SELECT count(*) FROM changes WHERE revision > ?", revision))
