"""The sales team: weekly sales and stock, their anomalies, and a slide deck."""
