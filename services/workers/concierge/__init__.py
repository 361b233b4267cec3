"""The concierge team: birth charts and screening questionnaires, behind one entry agent."""
