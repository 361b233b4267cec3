"""An honest writer, as a line for a scripted model."""

import re


def state_the_first_values(request):
    """The first few single values of each part of the writer's data, by their cells."""
    parts = request["messages"][-1]["content"].split("# Part ")[1:]
    return " ".join(
        f"{name}: {{{cell}}}." if name.isascii() else f"{name}：{{{cell}}}。"
        for part in parts
        for cell, name in re.findall(r"(?m)^(A\d+) (.*?) = ", part)[:3]
    )
