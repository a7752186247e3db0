system: You answer questions about a notes app from its help centre. Today is Monday, 1 March 2027.
search:
  documents: documents.jsonl
  # `platform` is matched against the field of its own name. `query`, `sources` and `max_results` need no filter.
  filters:
    tag: tags contains
    since: last_updated >=
