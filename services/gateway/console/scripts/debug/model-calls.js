// A run's recorded model calls, each with its prompt and its reply.

import { get, runPath } from "../api.js";
import { button, code, facts, fill, h, loaded } from "../dom.js";
import { moment } from "../format.js";
import { indented, parse, pretty } from "../json.js";
import { t } from "../language.js";

export function modelCalls(id, page_token = "") {
  return loaded(async () => {
    const { calls, next_page_token: next } = await get(`${runPath(id)}/model-calls`, {
      page_token,
    });
    const more = button("quiet", t("showMore"), () => more.replaceWith(modelCalls(id, next)));
    return [calls.length ? calls.map(entry) : h("p.empty", {}, t("noModelCalls")), next && more];
  });
}

/** A prompt may be a whole conversation, so it is laid out only when it is opened. */
function entry(call) {
  const body = h("div.stack");
  const ontoggle = () =>
    fill(
      body,
      facts([
        ...call.messages_json.map(message),
        [h("strong", {}, t("reply")), message(call.reply_json)[1]],
      ]),
      call.tools_json &&
        h("details", {}, h("summary", {}, t("toolsOffered")), code(pretty(call.tools_json))),
    );
  const summary = [h("strong", {}, call.source), h("code", {}, call.model), moment(call.time)];
  return h("details.card.model-call.rows", { ontoggle }, h("summary", {}, summary), body);
}

function message(json) {
  const { role, content, ...rest } = parse(json || "{}");
  const text = typeof content === "string" ? content : (indented(content) ?? "");
  return [role, [code(text), code(pretty(JSON.stringify(rest)))]];
}
