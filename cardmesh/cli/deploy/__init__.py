"""A mesh as containers: what each one runs, and that as Kubernetes, Compose or Docker wants it."""
