import pytest

from cardmesh.services.workers.coach.data_agent import worker
from cardmesh.testing import LocalWorker, ScriptedModel

GARMIN = """Aktiviteetin tyyppi,Päivä,Suosikki,Otsikko,Matka,Kalorit,Aika
Juoksu,2025-03-01 07:30:00,false,Aamu,"8,25",500,00:45:10
Juoksu,2025-03-03 07:30:00,false,Aamu,"4,50",300,00:25:00
Pyöräily,2025-03-04 07:30:00,false,Ilta,"30,00",600,01:10:00
""".encode()
OWN = b"Treenit\n\nKesto;Pvm;Miles;Syke\n50:00;1.3.2025;5;150\n31:00;14.3.2025;3;141\n"
OPEN = b"Pvm,Tavoite,Matka,Kesto\n2025-03-01,10,8.5,00:50:00\n2025-03-03,6,4.5,00:30:00\n"


def distance(agent, file, answers=(), **question):
    question["find"] = "distance"
    return agent.call("query_activities", question, files={"activities": file}, answers=answers)


@pytest.mark.parametrize(
    ("file", "km", "taken"),
    [(GARMIN, 12.75, "“Matka” as the distance"), (OWN, 12.88, "“Kesto” as the duration")],
    ids=["Garmin's order", "by values"],
)
def test_columns_under_unknown_headers_are_found_and_named(file, km, taken):
    figures = distance(LocalWorker(worker), file).data
    assert figures["km"] == km and taken in figures["notes"][0]
    assert any("pace" in note for note in figures["notes"])


def test_an_open_column_is_asked_about_once():
    agent = LocalWorker(worker)
    assert list(distance(agent, OPEN).card.question.choices) == ["Tavoite", "Matka"]
    assert distance(agent, OPEN, ["no idea"]).status == "needs_input"
    assert distance(agent, OPEN, ["matka"]).data["km"] == 13
    assert distance(agent, OPEN).data["km"] == 13


def test_an_unclear_file_does_not_hold_up_one_that_can_be_read():
    figures = distance(LocalWorker(worker), [OPEN, GARMIN]).data
    assert figures["km"] == 12.75 and "unclear" in figures["refused"]


@pytest.mark.parametrize(("header", "km"), [("Matka", 13), ("Kesto", None), ("Invented", None)])
def test_a_model_settles_an_open_column_if_the_values_bear_it_out(header, km):
    with ScriptedModel({"distance": header}) as model:
        outcome = distance(LocalWorker(worker, model=model), OPEN)
    assert outcome.data["km"] == km if km else outcome.status == "needs_input"


def test_a_model_names_the_sports_once():
    sports = [{"name": "Juoksu", "sport": "run"}, {"name": "Pyöräily", "sport": "ride"}]
    with ScriptedModel({"sports": sports}) as model:
        agent = LocalWorker(worker, model=model)
        assert distance(agent, GARMIN, sport="ride").data["km"] == 30
        assert distance(agent, GARMIN).data["km"] == 12.75


def test_a_table_of_something_else_is_refused():
    outcome = distance(LocalWorker(worker), b"Date,Region,Sales\n2025-03-01,North,12\n")
    assert outcome.card.error.code == "UNREADABLE_FILE"


def test_a_number_that_only_might_be_a_distance_is_not_imported_unasked():
    weights = b"Date,Time,Weight\n2025-03-01,07:30:00,70.5\n"
    assert distance(LocalWorker(worker), weights).status == "needs_input"
