// The task graph: a column for each depth, with an arrow from each task to those that need it.

import { button, h, region, svg } from "../dom.js";
import { badge, skillName, stateOf } from "../format.js";
import { t } from "../language.js";
import { hasParts, noteOn } from "../run/tasks.js";

const WIDTH = 196,
  HEIGHT = 76,
  GAP_X = 40,
  GAP_Y = 20;

export function taskGraph(openTask) {
  const canvas = region("div.graph");
  const element = h("section.card.tasks", { hidden: true, "aria-label": t("tasks") }, canvas);

  function show(view) {
    const { tasks, last_event } = view.run;
    element.hidden = !tasks.length;
    canvas.show([last_event, view.live.moves], () => {
      const places = layOut(tasks);
      canvas.style.width = `${Math.max(0, ...[...places.values()].map(({ x }) => x)) + WIDTH}px`;
      canvas.style.height = `${Math.max(0, ...[...places.values()].map(({ y }) => y)) + HEIGHT}px`;
      return [
        svg(
          "svg",
          { "aria-hidden": "true" },
          tasks.map((task) => edges(task, places)),
        ),
        tasks.map((task) => node(task, places.get(task.task_id), noteOn(task, view), openTask)),
      ];
    });
  }

  return { element, show };
}

const before = (task) => [...new Set([...task.plan.depends_on, ...task.plan.after])];

/** Each task's corner. A task sits level with the highest that it needs, if there is room. */
function layOut(tasks) {
  const byId = new Map(tasks.map((task) => [task.task_id, task]));
  const places = new Map();
  const taken = new Set();
  function place(id) {
    if (places.has(id)) return places.get(id);
    const needed = before(byId.get(id))
      .filter((each) => byId.has(each))
      .map(place);
    const x = Math.max(0, ...needed.map((each) => each.x + WIDTH + GAP_X));
    const nearest = needed.filter((each) => each.x + WIDTH + GAP_X === x);
    let y = x ? Math.min(...nearest.map((each) => each.y)) : 0;
    while (taken.has(`${x},${y}`)) y += HEIGHT + GAP_Y;
    taken.add(`${x},${y}`);
    return places.set(id, { x, y }).get(id);
  }
  for (const id of byId.keys()) place(id);
  return places;
}

function edges(task, places) {
  const to = places.get(task.task_id);
  return before(task)
    .filter((id) => places.has(id))
    .map((id) => {
      const from = places.get(id);
      const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x, to.y + HEIGHT / 2];
      const bend = (x, start, end) =>
        `C${x + GAP_X / 2},${start} ${x + GAP_X / 3},${end} ${x + GAP_X - 6},${end}`;
      // An edge that skips a column runs between the rows, clear of the tasks in its way.
      const lane = y1 + ((y2 < y1 ? -1 : 1) * (HEIGHT + GAP_Y)) / 2;
      const route =
        x2 - x1 > GAP_X
          ? `${bend(x1, y1, lane)} H${x2 - GAP_X} ${bend(x2 - GAP_X, lane, y2)}`
          : bend(x1, y1, y2);
      return svg(
        "g",
        { class: task.plan.depends_on.includes(id) ? "edge" : "edge loose" },
        svg("path", { d: `M${x1},${y1} ${route}` }),
        svg("polygon", { points: `${x2},${y2} ${x2 - 7},${y2 - 4} ${x2 - 7},${y2 + 4}` }),
      );
    });
}

function node(task, { x, y }, note, openTask) {
  const element = button(
    "task",
    [
      h("strong", {}, task.skill || task.assignee),
      h("span.muted", {}, `${task.task_id} · ${task.assignee}`),
      h("span.about", {}, badge(task), h("span.muted", {}, note)),
    ],
    () => openTask(task.task_id),
    { "data-key": task.task_id, "data-state": stateOf(task), title: skillName(task) },
  );
  element.classList.toggle("replaced", task.replaced);
  element.classList.toggle("folded", hasParts(task));
  Object.assign(element.style, {
    left: `${x}px`,
    top: `${y}px`,
    width: `${WIDTH}px`,
    height: `${HEIGHT}px`,
  });
  return element;
}
