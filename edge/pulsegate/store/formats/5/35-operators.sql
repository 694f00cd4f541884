-- The id of the operator who gave it out. It is NULL if the device's owner did, or nobody knows.
ALTER TABLE operators ADD COLUMN setup_code_issuer INTEGER;
ALTER TABLE tokens ADD COLUMN issuer INTEGER;
