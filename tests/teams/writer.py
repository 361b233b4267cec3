"""An honest writer, as a line for a scripted model."""

import re


def state_the_key_figures(request):
    """For each section of the reporter's prompt, the facts that are marked KEY."""
    _, *parts = re.split(r"Facts for section (s\d+)", request["messages"][-1]["content"])
    return {
        section: " ".join(
            f"{name}: {fact}." if name.isascii() else f"{name}：{fact}。"
            for fact, name in re.findall(r"(\{f\d+\}) KEY (.*?) =", facts)
        )
        for section, facts in zip(parts[::2], parts[1::2], strict=True)
    }
