"""The sales team: questions on a table of sales or stock, anomalies, and a slide deck."""
