# A filter that nobody asked for hides the right article, so say when to leave each one out.
sparing:
  search_help: Search the help centre. Call this for any question about the notes app. Returns matching articles.
  search_help.query: The topic, in one to three words.
  search_help.platform: Give it only if the user names a device or a browser.
  search_help.sources: Give it only if the user says where to look.
  search_help.tag: Give it only if the user names a tag.
  search_help.since: Earliest update, as YYYY-MM-DD. Give it only if the user names a time.
  search_help.max_results: Give it only if the user says how many articles they want.
