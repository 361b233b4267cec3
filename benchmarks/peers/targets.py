"""The rows of the verdict table. A row with no target is there to be seen, win or lose."""

from benchmarks.peers.table import Comparison, Target

US = "cardmesh"
LANGGRAPH_ON_W = ("LangGraph", "LangGraph, sync", "LangGraph, sync, pool")
LANGGRAPH_ON_D = ("LangGraph", "LangGraph, sync", "LangGraph, sync, subgraph")
FLOOR = "bare grpc.aio"

COMPARISONS = [
    Comparison("team", "model calls", target=Target("at most", 2)),
    Comparison("team", "ms", "langgraph-supervisor", US, Target("at least", 3)),
    Comparison("team", "ms", "parallel sub-agents", US, Target("at least", 1.5)),
    Comparison("team", "ms", US, "one in-process agent", Target("at most", 1.15)),
    Comparison("team", "tokens", "langgraph-supervisor", US),
    Comparison("team", "tokens", "parallel sub-agents", US),
    Comparison("team", "tokens", "one in-process agent", US),
    Comparison("d", "times the critical path", target=Target("at most", 1.15)),
    *(Comparison("d", "ms", peer, US) for peer in (*LANGGRAPH_ON_D, FLOOR)),
    *(Comparison("w", "runs/s", US, peer, Target("at least", 1)) for peer in LANGGRAPH_ON_W),
    Comparison("w", "runs/s", US, FLOOR),
    *(Comparison("w", "ms", peer, US) for peer in (*LANGGRAPH_ON_W, FLOOR)),
    *(Comparison("w", "CPU ms", peer, US) for peer in (*LANGGRAPH_ON_W, FLOOR)),
    Comparison("critical-path", "times the critical path", target=Target("at most", 1.1)),
    Comparison("scale", "times as long", target=Target("at most", 12)),
    Comparison("worker", "s until ready", target=Target("at most", 1)),
    Comparison("worker", "MB", target=Target("under", 70)),
    Comparison("commands", "s for --help", target=Target("at most", 0.3)),
    Comparison("commands", "s for demo", target=Target("at most", 5)),
]
