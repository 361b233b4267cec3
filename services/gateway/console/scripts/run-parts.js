// The plain parts of a run's page: its heading, notices, files and decisions.

import { download, post, remove, runPath } from "./api.js";
import { attachments, newId } from "./composer.js";
import { attempt, button, facts, field, form, h } from "./dom.js";
import { badge, duration, isFinished, moment, size, spending, stateName } from "./format.js";
import { checked } from "./json.js";
import { t } from "./language.js";
import { HOME, go, runLink } from "./places.js";

export function heading(run, settings) {
  const path = runPath(run.request_id);
  const cancel = () => attempt(header, () => post(`${path}/cancel`));
  const erase = () =>
    confirm(t("deleteSure")) &&
    attempt(header, async () => {
      await remove(path);
      go(HOME);
    });
  const trace = run.trace_id && settings.trace_url.replaceAll("{trace_id}", run.trace_id);
  const header = h(
    "header.run",
    {},
    h(
      "div.title",
      {},
      h("h1", {}, run.goal),
      h(
        "div.actions",
        {},
        trace && h("a.plain", { href: trace, target: "_blank", rel: "noreferrer" }, t("trace")),
        isFinished(run)
          ? button("plain.danger", t("delete"), erase)
          : button("plain.danger", t("cancel"), cancel, { "data-key": "cancel" }),
      ),
    ),
    facts([
      [t("state"), h("span", { role: "status" }, badge(run.state))],
      [t("team"), run.team],
      [t("user"), run.user],
      [t("started"), moment(run.create_time)],
      [t("time"), duration(run.create_time, run.finish_time)],
      ...spending(run.usage),
      [t("runId"), h("code", {}, run.request_id)],
      [
        t("continues"),
        run.inherits_from && h("a", { href: runLink(run.inherits_from) }, t("earlierRun")),
      ],
    ]),
  );
  return header;
}

export function notices(run) {
  const state = stateName(run.state);
  return [
    run.error?.message &&
      h(
        `p.notice.${state === "failed" ? "bad" : "warn"}`,
        {},
        h("span", {}, run.error.message, " ", h("code", {}, run.error.code)),
      ),
    run.notices.map((text) => h("p.notice", {}, text)),
    ["failed", "degraded", "needs_human"].includes(state) && retry(run),
  ];
}

function retry(run) {
  const input = h("textarea.code", { rows: 2, placeholder: "{}", spellcheck: "false" });
  const replaced = attachments();
  const new_request_id = newId();
  async function submit() {
    const input_json = checked(input.value, t("inputValues"));
    const request = { new_request_id, input_json, files: await replaced.upload() };
    await post(`${runPath(run.request_id)}/retry`, request);
    go(runLink(new_request_id));
  }
  return form(
    "form.card.stack",
    submit,
    h("div.actions", {}, h("button.primary", {}, t("retry")), h("span.muted", {}, t("retryHelp"))),
    h(
      "details",
      {},
      h("summary", {}, t("retryChanges")),
      h(
        "div.stack",
        {},
        field(t("inputValues"), input),
        replaced.list,
        h("div.actions", {}, replaced.control),
      ),
    ),
  );
}

export function files(artifacts) {
  const list = h(
    "div.chips",
    {},
    artifacts.map((artifact) =>
      button(
        "file",
        [h("strong", {}, artifact.name), h("span.muted", {}, size(artifact.size_bytes))],
        () => attempt(list, () => download(artifact)),
        { "aria-label": t("download", artifact.name) },
      ),
    ),
  );
  return artifacts.length > 0 && list;
}

/** Who decided what, the team and the people alike, in order. */
export function decisions(run) {
  const entries = [
    ...run.decisions.map((decision) => ({
      time: decision.time,
      what: t(decision.kind),
      who: t(decision.maker),
      why: [decision.reason, decision.fallback, ...decision.rejections],
    })),
    ...run.closed_waits.map(({ question, resolution }) => ({
      time: resolution.time,
      what: t(resolution.verdict),
      who: resolution.decided_by,
      why: [question?.text, resolution.text],
    })),
  ].sort((a, b) => new Date(a.time) - new Date(b.time));
  return (
    entries.length > 0 &&
    h(
      "details",
      {},
      h("summary", {}, t("decisions", entries.length)),
      h(
        "ol.decisions",
        {},
        entries.map(({ time, what, who, why }) =>
          h(
            "li",
            {},
            moment(time),
            h(
              "div",
              {},
              h("strong", {}, what),
              " ",
              who && h("span.tag", {}, who),
              why.filter(Boolean).map((text) => h("p.muted", {}, text)),
            ),
          ),
        ),
      ),
    )
  );
}
