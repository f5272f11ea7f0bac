"""The migration checklist: built once from the survey, then printed as Markdown or HTML."""
