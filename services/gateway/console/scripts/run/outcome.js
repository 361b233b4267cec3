// What came of a run besides its report: notices and files, and the ways to stop or retry it.

import { download, post, runPath } from "../api.js";
import { attempt, button, decisive, failure, field, h, loaded } from "../dom.js";
import { bound, draft } from "../drafts.js";
import { size, stateOf } from "../format.js";
import { attachments } from "../forms/attachments.js";
import { checked } from "../json.js";
import { t } from "../language.js";
import { caller, may, mayRunAs } from "../session.js";
import { teamNamed } from "../teams.js";

const SHOWN_FILES = 30;

/** Why the page may be behind. */
export const trouble = ({ error, isOffline }) =>
  error ? failure(error) : isOffline && h("p.notice.warn", { role: "status" }, t("reconnecting"));

export function notices(run) {
  const tone = { failed: ".bad", continued: "", cancelled: "" }[stateOf(run)] ?? ".warn";
  return [
    run.error?.message &&
      run.error.code !== "CONTINUED" &&
      h(
        `p.notice${tone}`,
        {},
        h("span", {}, run.error.message, " ", h("code", {}, run.error.code)),
      ),
    run.notices.map((text) => h("p.notice", {}, text)),
  ];
}

export const artifactsOf = (run) =>
  run.tasks.flatMap((task) => (task.replaced ? [] : (task.result?.artifacts ?? [])));

export function files(artifacts) {
  const chip = (artifact) => {
    const name = artifact.filename || artifact.name;
    return button(
      "file",
      [h("strong", {}, name), h("span.muted", {}, size(artifact.size_bytes))],
      () => attempt(list, () => download(artifact)),
      { "aria-label": t("download", name) },
    );
  };
  const rest = artifacts.slice(SHOWN_FILES);
  const more = button("quiet", t("showMore"), () => more.replaceWith(files(rest)));
  const list = h(
    "div.chips",
    {},
    artifacts.slice(0, SHOWN_FILES).map(chip),
    rest.length > 0 && more,
  );
  return artifacts.length > 0 && list;
}

/** A failure is shown in `part`. */
export function cancelButton(run, part, onDone) {
  const cancel = () => post(`${runPath(run.request_id)}/cancel`).then(onDone);
  const isAllowed = mayRunAs(run.user) || (caller().user !== "" && may("admin"));
  return isAllowed && decisive("plain.danger", t("cancel"), () => attempt(part, cancel));
}

/** The supervisor finds the run that the same retry has started, so `onStarted` is told which. */
export function retryForm(run, onStarted) {
  // A child run is retried through its parent, which would never hear of a retry of its own.
  const isRetryable = ["failed", "degraded", "needs_human"].includes(stateOf(run));
  if (!isRetryable || run.parent_request_id || !mayRunAs(run.user)) return null;
  const changes = draft(`retry/${run.request_id}`, { input: "", files: [] });
  const element = loaded(async () => {
    const replaced = attachments(changes.files, (await teamNamed(run.team))?.files ?? []);
    const input = h("textarea.code", { rows: 2, placeholder: "{}", spellcheck: "false" });
    async function retry() {
      const input_json = checked(changes.input, t("inputValues"));
      const request = { input_json, files: await replaced.upload() };
      onStarted((await post(`${runPath(run.request_id)}/retry`, request)).run);
    }
    return [
      h(
        "div.actions",
        {},
        decisive("plain", t("retry"), () => attempt(element, retry)),
        h("span.muted", {}, t("retryHelp")),
      ),
      h(
        "details",
        { open: Boolean(changes.input || changes.files.length) },
        h("summary", {}, t("retryChanges")),
        h(
          "div.stack",
          {},
          field(t("inputValues"), bound(changes, "input", input)),
          replaced.list,
          h("div.actions", {}, replaced.control),
        ),
      ),
    ];
  });
  return element;
}
