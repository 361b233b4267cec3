"""A run for a page to show, whose size does not grow with the items of its maps."""

from collections import Counter

from cardmesh import v1 as pb

from ..run.graph import Graph


def outline_of(graph: Graph) -> pb.GetRunResponse:
    wholes, created = [task for task in graph.tasks.values() if not task.part_of], graph.created
    counts = Counter((task.task_id, part.state) for task in wholes for part in graph.parts_of(task))
    fields = {field.name: value for field, value in graph.run.ListFields()}
    fields["tasks"] = wholes
    outline = pb.RunOutline(
        input_json=created.input_json,
        files=[file for file in created.files if file.digest not in created.remembered_files],
        part_counts=[
            pb.PartCount(task_id=task_id, state=state, count=count)
            for (task_id, state), count in counts.items()
        ],
    )
    return pb.GetRunResponse(run=pb.Run(**fields), outline=outline)
