"""All SQL: tables, reads, binary writes, caches and the embedded server."""
