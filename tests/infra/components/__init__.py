"""Real servers for the tests: installed on demand, bound to loopback, stopped by process id."""
