"""Users' tables: files, cells, column kinds and roles."""
