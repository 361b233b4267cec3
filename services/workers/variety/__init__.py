"""The variety team: it drafts the application dossier for a new crop variety."""
