// The page on which a conversation is begun.

import { button, fill, h, loaded } from "../dom.js";
import { draft, forgetDraft, newId } from "../drafts.js";
import { language, localized, t } from "../language.js";
import { go, threadLink } from "../places.js";
import { may, user } from "../session.js";
import { teams } from "../teams.js";
import { composer } from "./composer.js";

const EXAMPLES = 6;
const TEAM = "cardmesh.team";

export function startPage() {
  async function load() {
    const found = await teams();
    return found.length ? request(found) : h("p.empty", {}, t("noTeams"));
  }
  return h(
    "div.page.start",
    {},
    h("header", {}, h("h1", {}, t("askTeam")), h("p.muted", {}, t("askHelp"))),
    may("run") ? loaded(load) : h("p.notice", {}, t("needsRight", "run")),
  );
}

function request(found) {
  const first = found.find(({ name }) => name === localStorage.getItem(TEAM)) ?? found[0];
  const { conversation_id } = draft("start", { conversation_id: newId() });
  const box = h("div.stack");

  function choose(team) {
    localStorage.setItem(TEAM, team.name);
    const onSent = (run) => (forgetDraft("start"), go(threadLink(run)));
    const { element, write } = composer(
      team,
      { user: user(), conversation_id },
      t("request"),
      onSent,
    );
    fill(
      box,
      element,
      Object.entries(team.absent_workers).map(([name, why]) =>
        h("p.notice.warn", {}, t("absent", name), " ", why),
      ),
      h(
        "div.chips",
        {},
        examples(team).map((text) => button("chip", text, () => write(text))),
      ),
      team.files.map(({ name, description }) =>
        h("p.muted", {}, t("takesFile"), " ", h("code", {}, name), " ", localized(description)),
      ),
    );
  }

  const card = (team) =>
    h(
      "label.card",
      {},
      h("input", {
        type: "radio",
        name: "team",
        checked: team === first,
        onchange: () => choose(team),
      }),
      h("strong", {}, team.name),
      h("span.tag", {}, t(`strategy.${team.fixed_plan ? "fixed" : team.strategy}`)),
      h("span.muted", {}, team.description),
    );

  choose(first);
  return [h("div.teams", { role: "radiogroup", "aria-label": t("team") }, found.map(card)), box];
}

/** The team's own, or else one from each of a few skills, in the user's language if any is. */
function examples(team) {
  if (team.examples.length || team.fixed_plan) return team.examples;
  const fits = (text) => /\p{Script=Han}/u.test(text) === (language() === "zh");
  const offered = team.workers.flatMap((worker) => worker.skills.map((skill) => skill.examples));
  const fitting = offered.flatMap((texts) => texts.find(fits) ?? []);
  return (fitting.length ? fitting : offered.flatMap((texts) => texts[0] ?? [])).slice(0, EXAMPLES);
}
