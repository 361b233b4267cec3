"""YAML as people write it, with errors that name the line."""

from typing import Any

import yaml

from cardmesh.errors import CardmeshError


class YamlError(CardmeshError):
    reason = "BAD_CONFIGURATION"


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        if (event := self.peek_event()).tag == "!":  # type: ignore[no-untyped-call]
            raise YamlError(
                f"line {event.start_mark.line + 1}: YAML would drop the `!`; quote the text"
            )
        return super().compose_scalar_node(anchor)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    line = key.start_mark.line + 1
                    raise YamlError(f"line {line}: {key.value!r} appears twice; remove one")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = f"line {mark.line + 1}: " if mark else ""
        is_at_a_tab = mark and text.startswith("\t", mark.index)
        hint = "indent with spaces" if is_at_a_tab else "check the YAML there, or quote the text"
        raise YamlError(f"{line}{error.problem}; {hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise YamlError(f"not YAML: {str(error).splitlines()[0]}") from None
