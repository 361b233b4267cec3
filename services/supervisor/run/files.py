"""The caller's files: which of a team's names each goes under, and those that nothing read."""

from collections.abc import Iterable, Mapping

from cardmesh import v1 as pb
from cardmesh.config.settings import FileSettings
from cardmesh.text.language import localize

from .graph import FILE_FIELD, Graph
from .phrases import say
from .roster import Roster
from .transitions import open_wait


def place(files: Iterable[pb.Artifact], places: Mapping[str, FileSettings]) -> None:
    """Renames each file whose name the team does not know, if only one of its names fits."""
    for file in files:
        if len(fitting := _fitting(file, places)) == 1:
            file.filename, file.name = file.filename or file.name, fitting[0]


def ask_where(graph: Graph, roster: Roster) -> None:
    """Holds the run until a person has said what each file is that fits several names."""
    places = roster.settings.files
    for file in {file.digest: file for file in graph.created.files}.values():
        if len(fitting := _fitting(file, places)) > 1:
            about = {n: localize(places[n].description, graph.created.language) for n in fitting}
            choices = "; ".join(
                f"{name} ({said})" if said else name for name, said in about.items()
            )
            text = say(graph, "which_file", file=file.filename or file.name, choices=choices)
            question = pb.Question(text=text, field=FILE_FIELD + file.digest, choices=fitting)
            open_wait(graph, roster, pb.WAIT_KIND_QUESTION, question)


def unread(graph: Graph, roster: Roster) -> str:
    """A sentence that names the files of this request that no task opened. Empty if none."""
    created = graph.created
    files = [file for file in created.files if file.digest not in created.remembered_files]
    names = {file.name for file in files}
    for task in graph.tasks.values() if names else ():
        if task.attempts or task.inherited:
            names &= set(task.result.unread_files)
    left = [file.filename or file.name for file in files if file.name in names]
    if not left:
        return ""
    listed = say(graph, "comma").join(left[:5] + ["…"] * (len(left) > 5))
    said = say(graph, "unread_files", files=listed)
    if (places := roster.settings.files) and names - places.keys():
        said += " " + say(graph, "takes_files", names=say(graph, "comma").join(places))
    return said


def _fitting(file: pb.Artifact, places: Mapping[str, FileSettings]) -> list[str]:
    if file.name in places:
        return []
    names = [name.lower() for name in (file.name, file.filename)]
    stems = [name.partition(".")[0] for name in names]
    by_name = [name for name in places if name.lower() in stems]
    endings = {name: tuple(each.suffixes) for name, each in places.items()}
    return by_name or [name for name in places if any(n.endswith(endings[name]) for n in names)]
