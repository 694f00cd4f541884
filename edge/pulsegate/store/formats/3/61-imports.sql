-- What an operator has said of a sheet with these headings, for the next one like it.
CREATE TABLE import_answers (headings TEXT PRIMARY KEY, answers TEXT NOT NULL);
