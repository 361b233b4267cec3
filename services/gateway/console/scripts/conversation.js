// The turns around a run: those before it, and the box for the next.

import { get, runPath } from "./api.js";
import { composer } from "./composer.js";
import { failure, fill, h } from "./dom.js";
import { badge } from "./format.js";
import { t } from "./language.js";
import { render } from "./markdown.js";
import { runLink } from "./places.js";

const TURNS = 3;

export function earlierTurns(run) {
  const element = h("section.turns", { "aria-label": t("conversation") });
  async function load() {
    const { conversation_id, user, create_time } = run;
    const query = { conversation_id, user, created_before: create_time, page_size: TURNS };
    const { runs } = await get("v1/runs", query);
    const own = runs.filter((turn) => turn.user === user).reverse();
    const read = await Promise.all(own.map((turn) => get(runPath(turn.request_id))));
    fill(
      element,
      read.map(({ run: turn }) => [
        h("a.said", { href: runLink(turn.request_id) }, turn.goal),
        h(
          "div.replied",
          {},
          turn.report?.markdown ? render(turn.report.markdown) : badge(turn.state),
        ),
      ]),
    );
  }
  if (run.conversation_id) load().catch((error) => fill(element, failure(error)));
  return element;
}

export function followUp({ team, user, conversation_id }) {
  const fields = () => ({ team, user, conversation_id });
  return (
    conversation_id &&
    composer({ label: t("followUp"), placeholder: t("followUp"), fields }).element
  );
}
