"""The RPCs: who may call, what is accepted, and what callers are shown."""
