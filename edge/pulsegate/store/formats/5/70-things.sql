-- The kinds of a person's supervised templates, with commas between them, or NULL if they have
-- none. `Templates.note_change` keeps it, so that a list of the whole roster reads no template.
ALTER TABLE people ADD COLUMN kinds TEXT;
UPDATE people SET kinds = (
    SELECT group_concat(DISTINCT trait) FROM templates WHERE person = people.id AND NOT learned
);
CREATE INDEX people_by_things ON people (kinds, waived, sealed_pin IS NOT NULL);
