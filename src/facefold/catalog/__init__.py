"""All SQL: the library's catalog, and the ledger that an export keeps."""
