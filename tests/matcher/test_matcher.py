import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardmesh.matcher import Candidate, Matcher

WHOLE_TRIP = ("Organise the whole trip to Lisbon 2031", "为里斯本2031筹备整个行程")
TRAVEL = [
    Candidate(
        "transport",
        "flights",
        "Finds flights and air fares",
        (
            *WHOLE_TRIP,
            "Find a flight to Lisbon 2031",
            "When does the plane leave for Lisbon 2031?",
            "查里斯本2031的机票",
            "里斯本2031的航班几点起飞",
        ),
    ),
    Candidate(
        "lodging",
        "hotels",
        "Finds hotel rooms",
        (
            *WHOLE_TRIP,
            "Reserve a hotel for Lisbon 2031",
            "Is a double room free for Lisbon 2031?",
            "订里斯本2031的酒店",
            "里斯本2031的酒店还有房间吗",
        ),
        fields=("breakfast", "Whether breakfast is included"),
    ),
    Candidate(
        "papers",
        "visas",
        "Explains visa rules",
        (
            *WHOLE_TRIP,
            "Do I need a visa for Lisbon 2031?",
            "Is my passport valid for Lisbon 2031?",
            "里斯本2031需要签证吗",
            "里斯本2031的签证和护照要求",
        ),
    ),
]
EVERYTHING = {"flights", "hotels", "visas"}
WEATHER = [Candidate("sky", "forecast", examples=("What's the weather in Paris?",))]


def selected(team, request, **options):
    return {match.candidate.skill for match in Matcher(team, **options).select(request).matches}


@pytest.mark.parametrize(
    "text",
    ["how is the weather looking in Ulaanbaatar tomorrow", "Oslo forecast", "wheather in Rome"],
)
def test_one_example_is_enough_for_paraphrases_new_names_and_typos(text):
    assert selected(WEATHER, text) == {"forecast"}


@pytest.mark.parametrize("text", ["What's the capital of Peru?", "讲个笑话", "hello", "", "?!"])
@pytest.mark.parametrize("team", [WEATHER, TRAVEL, []])
def test_an_unrelated_request_selects_nothing(team, text):
    selection = Matcher(team).select(text)
    assert not selection.matches
    assert not selection.confident


@pytest.mark.parametrize(
    ("text", "skills"),
    [
        ("any flights for Lisbon 2031?", {"flights"}),
        ("is breakfast included?", {"hotels"}),
        ("去大阪要办签证吗", {"visas"}),
        ("ＶＩＳＡ for Osaka", {"visas"}),
        ("Find flights to Osaka; then reserve a room", {"flights", "hotels"}),
        ("hotel and visa for Osaka", {"hotels", "visas"}),
        ("查一下去大阪的机票和酒店", {"flights", "hotels"}),
        ("查机票订酒店", {"flights", "hotels"}),
    ],
)
def test_each_part_of_a_request_selects_one_skill(text, skills):
    assert selected(TRAVEL, text) == skills


def test_two_skills_of_one_worker_are_told_apart():
    team = [Candidate("agency", c.skill, c.description, c.examples) for c in TRAVEL]
    assert selected(team, "Find flights to Osaka and reserve a room") == {"flights", "hotels"}
    assert selected(team, "Find flights to Osaka") == {"flights"}


def test_a_match_names_the_part_that_it_answers():
    matches = Matcher(TRAVEL).select("Find flights to Osaka, and reserve a room").matches
    assert {match.candidate.skill: match.text for match in matches} == {
        "flights": "Find flights to Osaka",
        "hotels": "reserve a room",
    }


@pytest.mark.parametrize("text", ["Please organise my trip to Osaka", "帮我筹备大阪的行程"])
def test_a_request_like_a_shared_example_selects_every_skill_that_lists_it(text):
    assert selected(TRAVEL, text) == EVERYTHING


def test_a_name_in_every_example_does_not_make_a_request_fit():
    assert selected(TRAVEL, "Compose a sonnet on Lisbon 2031") == set()


@pytest.mark.parametrize(
    ("text", "skills"),
    [
        ("Organise the trip to Osaka, no hotel", {"flights", "visas"}),
        ("Organise the trip to Osaka without flights or visas", {"hotels"}),
        ("Organise the trip to Osaka, but only the visa", {"visas"}),
        ("筹备大阪的行程，不要订酒店", {"flights", "visas"}),
        ("筹备大阪的行程，只要机票", {"flights"}),
        ("Find flights to Osaka; I don't need a hotel", {"flights"}),
        ("Find flights to Osaka, and don't forget the hotel", {"flights", "hotels"}),
        ("Reserve a hotel, no breakfast", {"hotels"}),
        ("Can I go without a visa?", {"visas"}),
        ("Can you organise the trip to Osaka without the hotel?", {"flights", "visas"}),
    ],
)
def test_exclusions_are_honoured(text, skills):
    assert selected(TRAVEL, text) == skills


@pytest.mark.parametrize(
    ("text", "uncovered"),
    [
        ("Find flights to Osaka and order a pizza", ("order a pizza",)),
        ("查大阪的机票，然后翻译这份合同", ("翻译这份合同",)),
        ("Hi! My sister lives there. Find flights to Osaka, and explain it briefly. Thanks", ()),
        ("你好，查大阪的机票，请用中文回答，谢谢", ()),
    ],
)
def test_only_parts_that_ask_for_something_are_uncovered(text, uncovered):
    selection = Matcher(TRAVEL).select(text)
    assert [match.candidate.skill for match in selection.matches] == ["flights"]
    assert selection.uncovered == uncovered


def test_only_a_close_and_complete_match_is_confident():
    select = Matcher(TRAVEL).select
    assert select("Find a flight to Lisbon 2031").confident
    assert not select("Find a flight to Lisbon 2031 and order a pizza").confident
    assert not select("a poem on the flight of the bumblebee").confident


def test_a_skill_without_examples_is_matched_but_never_confidently():
    selection = Matcher([Candidate("lodging", "hotels", "Finds hotels")]).select("find hotels")
    assert selection.matches
    assert not selection.confident


def test_a_request_after_a_long_pasted_text_is_found():
    assert selected(TRAVEL, "lorem ipsum dolor " * 50_000 + ". Reserve a hotel") == {"hotels"}


def test_a_large_team_selects_one_skill_for_one_request():
    things = ["lamp", "door", "oven", "boiler", "camera", "printer"]
    actions = ["reset", "inspect", "unplug", "rename", "insure"]
    team = [
        Candidate(thing, f"{action}_{thing}", examples=(f"{action} my {thing}",))
        for thing in things
        for action in actions
    ]
    assert selected(team, "could you unplug the ovens, please") == {"unplug_oven"}
    assert selected(team, "unplug the oven and rename the door") == {"unplug_oven", "rename_door"}


class Synonyms:
    """Embeds a text by the meanings that it mentions, on top of a likeness that all texts share."""

    def embed_query(self, text):
        meanings = [("hotel", "sleep"), ("flight", "jet"), ("visa", "permit")]
        mentioned = [float(any(word in text for word in words)) for words in meanings]
        return [2.0, float(not any(mentioned)), *mentioned]

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


def test_embeddings_match_a_request_that_shares_no_word():
    team = [Candidate("lodging", "hotels"), Candidate("transport", "flights")]
    assert selected(team, "somewhere to sleep") == set()
    assert selected(team, "somewhere to sleep", embeddings=Synonyms()) == {"hotels"}
    assert selected(team, "sing a song", embeddings=Synonyms()) == set()


WITH_A_BLANK = Matcher([*TRAVEL, Candidate("", "")])
PIECES = ["hotel", "机票", "no ", "only ", "不要", " and ", "，", "trip", "和", "\n", "without "]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8)).map("".join))
def test_any_text_gives_a_full_ranking_and_an_ordered_selection(text):
    ranked, matches = WITH_A_BLANK.rank(text), WITH_A_BLANK.select(text).matches
    assert len({match.candidate for match in ranked}) == len(ranked) == 4
    assert len({match.candidate for match in matches}) == len(matches)
    for found in (ranked, matches):
        scores = [match.score for match in found]
        assert scores == sorted(scores, reverse=True)


LEDGER = [
    Candidate("books", "ledger", examples=("Draft the yearly ledger", "起草年度账簿")),
    Candidate("books", "tax", examples=("How much tax is due?", "要交多少税")),
]


@pytest.mark.parametrize(
    ("request_", "skills"),
    [
        ("Draft an email", []),
        ("Please draft a poem", []),
        ("起草一封邮件", []),
        ("Draft a ledger", ["ledger"]),
    ],
)
def test_an_order_to_make_something_is_about_the_thing(request_, skills):
    assert [match.candidate.skill for match in Matcher(LEDGER).select(request_).matches] == skills


def test_only_one_part_of_the_whole_selects_that_part():
    selection = Matcher(TRAVEL).select("just the visa for the whole trip to Lisbon 2031")
    assert [match.candidate.skill for match in selection.matches] == ["visas"]
