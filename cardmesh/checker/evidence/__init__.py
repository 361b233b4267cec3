"""Taking data apart into what a text can say of it, and matching a passage against that."""
