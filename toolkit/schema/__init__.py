"""Tools, their parameters, edits to them, the dialects they are written in, and lint."""
