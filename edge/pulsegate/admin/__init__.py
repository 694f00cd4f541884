"""Looking after a door: who may administer it, its backups, its clock and its health."""
