// The page on which a run is started.

import { all } from "./api.js";
import { composer, newId } from "./composer.js";
import { button, failure, field, fill, h, loading } from "./dom.js";
import { checked } from "./json.js";
import { locale, t } from "./language.js";

const EXAMPLES = 6;

export function newRunPage() {
  const body = h("div.stack");
  async function load() {
    fill(body, loading());
    try {
      const teams = await all("v1/teams", "teams");
      fill(body, teams.length ? request(teams) : h("p.empty", {}, t("noTeams")));
      body.querySelector("textarea")?.focus();
    } catch (error) {
      fill(body, failure(error, load));
    }
  }
  load();
  return h(
    "div.page.start",
    {},
    h("header", {}, h("h1", {}, t("askTeam")), h("p.muted", {}, t("askHelp"))),
    body,
  );
}

function request(teams) {
  let team = teams.find(({ name }) => name === localStorage.getItem("cardmesh.team")) ?? teams[0];
  const conversation_id = newId();
  const approve = h("input", { type: "checkbox" });
  const user = h("input", { value: localStorage.getItem("cardmesh.user") });
  const today = h("input", { type: "date" });
  const input = h("textarea.code", { rows: 3, placeholder: "{}", spellcheck: "false" });
  const about = h("div.stack");
  const { element, goal } = composer({
    label: t("request"),
    placeholder: t("requestHint"),
    extras: h("label.check", {}, approve, t("approveFirst")),
    fields() {
      localStorage.setItem("cardmesh.team", team.name);
      localStorage.setItem("cardmesh.user", user.value.trim());
      return {
        team: team.name,
        conversation_id,
        approve_plan: approve.checked,
        user: user.value.trim(),
        today: today.value,
        input_json: checked(input.value, t("inputValues")),
      };
    },
  });

  function choose(chosen) {
    team = chosen;
    const use = (example) => {
      goal.value = example;
      goal.focus();
    };
    fill(
      about,
      Object.entries(team.absent_workers).map(([name, why]) =>
        h("p.notice.warn", {}, t("absent", name), " ", why),
      ),
      h(
        "div.chips",
        {},
        examples(team).map((text) => button("chip", text, () => use(text))),
      ),
    );
  }

  choose(team);
  return [
    h(
      "div.teams",
      { role: "radiogroup", "aria-label": t("team") },
      teams.map((each) =>
        h(
          "label.card",
          {},
          h("input", {
            type: "radio",
            name: "team",
            checked: each === team,
            onchange: () => choose(each),
          }),
          h("strong", {}, each.name),
          h("span.tag", {}, t(`strategy.${each.strategy}`)),
          h("span.muted", {}, each.description),
        ),
      ),
    ),
    element,
    about,
    h(
      "details",
      {},
      h("summary", {}, t("options")),
      h(
        "div.options",
        {},
        field(t("user"), user),
        field(t("today"), today),
        field(t("inputValues"), input),
      ),
    ),
  ];
}

/** One example from each of a few skills, in the user's language where there is one. */
function examples(team) {
  const fits = (text) => /\p{Script=Han}/u.test(text) === locale().startsWith("zh");
  const skills = team.workers.flatMap((worker) => worker.skills);
  const texts = skills.map((skill) => skill.examples.find(fits) ?? skill.examples[0]);
  return texts.filter(Boolean).slice(0, EXAMPLES);
}
