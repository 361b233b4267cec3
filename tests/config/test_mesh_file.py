import pytest

from cardmesh.config import ConfigError, MeshFile, ModelSettings, load_mesh, model_from_environment
from cardmesh.models import Models

WORKERS = "workers: {cook: {module: 'cook.py:cook'}}\n"
GOOD = WORKERS + "teams: {main: {}}\n"


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "mesh.yaml").write_bytes(text.encode(encoding))
        return tmp_path / "mesh.yaml"

    return write


@pytest.mark.parametrize(
    ("text", "key", "fix"),
    [
        ("", "`workers` and `teams`", "cardmesh init"),
        (WORKERS, "teams", "add this key"),
        (WORKERS + "teams: {}", "teams", "add one"),
        (WORKERS + "teams: [main]", "teams", "KEY: VALUE"),
        (WORKERS + "teams: {main: {stratgy: loop}}", "teams.main.stratgy", "mean 'strategy'"),
        (WORKERS + "teams: {main: {strategy: lop}}", "teams.main.strategy", "'loop'"),
        (WORKERS + "teams: {main: {workers: [cok]}}", "teams.main.workers", "mean 'cook'"),
        (WORKERS + "teams: {main: {workers: cook}}", "teams.main.workers", "list"),
        (WORKERS + "teams: {main: {max_parallel: 0}}", "main.max_parallel", "greater than 0"),
        (WORKERS + "teams: {main: {budget: {max_token: 1}}}", "budget.max_token", "'max_tokens'"),
        (WORKERS + "teams: {main: {prompts: {planner: no.md}}}", "prompts.planner", "no.md"),
        (WORKERS + "teams: {main: {input_schema: {type: 7}}}", "input_schema", "JSON Schema"),
        (WORKERS + "teams: {'a b': {}}", "teams.a b", "only letters"),
        (WORKERS + f"teams: {{{'a' * 64}: {{}}}}", "teams.aaa", "at most 63 characters"),
        (
            WORKERS + "teams: {main: {sections: [{id: a, title: A, workers: [cok]}]}}",
            "teams.main.sections.0.workers",
            "mean 'cook'",
        ),
        (WORKERS + "teams: {main: {deadline_seconds: .inf}}", "deadline_seconds", "finite"),
        (WORKERS + "teams: {m: {budget: {max_tokens: 9999999999}}}", "max_tokens", "less than"),
        ("workers: {cook: {}}\nteams: {main: {}}", "workers.cook", "module: FILE.py:NAME"),
        ("workers: {cook: {module: cook.py}}\nteams: {main: {}}", "workers.cook", "FILE.py:NAME"),
        (GOOD + "models: {default: gpt-4o}", "models.default.name", "openai:gpt-4o"),
        (GOOD + "models: {writer: 'a:b'}", "models.writer", "'reporter'"),
        (GOOD + "models: {default: {name: 'a:b', base_url: host}}", "base_url", "http://"),
        (GOOD + "models: {default: {name: 'a:b', base-url: x}}", "base-url", "'base_url'"),
        (GOOD + "supervisor: {listen: 7400}", "supervisor.listen", "127.0.0.1:7400"),
        (GOOD + "database: mysql://x", "database", "postgresql://"),
        (GOOD + "database: ${NOT_SET_ANYWHERE}", "database: NOT_SET_ANYWHERE", "export it"),
        (GOOD + "teams: {}", "line 3", "remove one"),
        ("workers:\n\tcook: {}", "line 2", "indent with spaces"),
    ],
)
def test_a_broken_file_names_the_file_the_key_and_the_fix(write, text, key, fix):
    path = write(text)
    with pytest.raises(ConfigError) as raised:
        load_mesh(path)
    message = str(raised.value)
    assert message.startswith(str(path)) and "\n" not in message
    assert key in message and fix in message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_file_saved_on_windows_reads_like_any_other(write, encoding):
    path = write(WORKERS + "teams:\r\n  main:\r\n    title: 厨房每周报告\r\n", encoding)
    assert load_mesh(path).teams["main"].title == "厨房每周报告"


def test_variables_expand_in_values_and_paths_are_relative_to_the_file(write, monkeypatch):
    monkeypatch.setenv("WIDTH", "7")
    monkeypatch.setenv("VOICE", "a: b\nstrict: true")
    team = "{max_parallel: '${WIDTH}', voice: '${VOICE}', title: '${UNSET_X:-plain} $${KEPT}'}"
    path = write(f"{WORKERS}teams: {{main: {team}}}")
    settings = load_mesh(path)
    main = settings.teams["main"]
    assert (main.max_parallel, main.title, main.strict) == (7, "plain ${KEPT}", False)
    assert settings.workers["cook"].module == f"{path.parent / 'cook.py'}:cook"


def test_edits_are_followed_and_a_broken_one_keeps_the_last_good_settings(write, caplog):
    mesh = MeshFile(write(GOOD))
    write(WORKERS + "teams: {main: {}, second: {}}")
    assert list(mesh.settings.teams) == ["main", "second"]
    write("teams: [").unlink()
    assert list(mesh.settings.teams) == ["main", "second"]
    write("teams: [")
    assert list(mesh.settings.teams) == ["main", "second"]
    assert "Keeping the last good configuration" in caplog.text
    write(GOOD)
    assert list(mesh.settings.teams) == ["main"]


def test_two_mesh_files_have_their_own_databases_and_addresses(write, tmp_path):
    (tmp_path / "other.yaml").write_text(GOOD)
    one, other = MeshFile(write(GOOD)), MeshFile(tmp_path / "other.yaml")
    one.publish_addresses({"cook": "127.0.0.1:1"})
    assert one.database_url != other.database_url
    assert (one.address_of("cook"), other.address_of("cook")) == ("127.0.0.1:1", None)


def test_the_most_specific_model_plays_a_role(write, monkeypatch):
    text = "teams: {main: {}, own: {models: {default: 'p:team'}}}\n"
    text += "models: {default: {name: 'p:default', api_key: k}, router: 'p:router'}"
    models = Models(MeshFile(write(WORKERS + text)))
    asked = [("planner", "main"), ("router", "main"), ("router", "own")]
    assert [models.get(*each).name for each in asked] == ["p:default", "p:router", "p:team"]
    monkeypatch.setenv("CARDMESH_MODEL", "q:env")
    assert [models.get(*each).name for each in asked] == ["q:env", "p:router", "p:team"]


def test_a_model_from_the_environment_is_not_given_the_key_of_the_files_model(monkeypatch):
    monkeypatch.setenv("CARDMESH_MODEL", "q:env")
    assert model_from_environment(ModelSettings(name="p:default", api_key="k")).api_key is None


def test_a_bad_model_variable_is_named(monkeypatch):
    monkeypatch.setenv("CARDMESH_MODEL", "gpt-4o")
    with pytest.raises(ConfigError, match=r"CARDMESH_MODEL: .* openai:gpt-4o"):
        Models(None)
