// The teams and their skills, in the user's language.

import { list } from "./api.js";
import { parseObject } from "./json.js";
import { language } from "./language.js";

let asked;

/** They are read once for each page. */
export function teams() {
  asked ??= list("v1/teams", "teams", { language: language() }).then(
    ({ items }) => items,
    (error) => {
      forgetTeams();
      throw error;
    },
  );
  return asked;
}

export const forgetTeams = () => (asked = undefined);

export const teamNamed = async (name) => (await teams()).find((team) => team.name === name);

/** Each skill's description and schemas, by "worker.skill". Empty if the team has gone. */
export async function skillsOf(teamName) {
  const skills = new Map();
  for (const worker of (await teamNamed(teamName))?.workers ?? []) {
    for (const { name, description, input_schema_json, output_schema_json } of worker.skills) {
      const [schema, output] = [input_schema_json, output_schema_json].map((s) => parseObject(s));
      skills.set(`${worker.name}.${name}`, { description, schema, output });
    }
  }
  return skills;
}
