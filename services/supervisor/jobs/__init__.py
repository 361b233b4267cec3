"""What is sent out: decisions, tasks, reports and webhooks."""
