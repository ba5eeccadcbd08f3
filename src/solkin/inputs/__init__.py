"""From the paths that a user names to parsed sources: folders, projects, imports and the JSON forms."""
