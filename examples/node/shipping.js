// One skill: what it publishes, and what it does.
import { setTimeout as sleep } from "node:timers/promises";

export class InvalidInput extends Error {}

export const quote = {
  info: {
    name: "quote",
    description: "The price of shipping a parcel.",
    examples: ["how much is it to ship this parcel", "寄这个包裹要多少钱"],
    inputSchemaJson: JSON.stringify({
      type: "object",
      properties: { grams: { type: "integer", minimum: 1 } },
      required: ["grams"],
      examples: [{ grams: 1200 }],
    }),
    outputSchemaJson: JSON.stringify({
      title: "Quote",
      type: "object",
      // A key figure is one that every report must state.
      properties: {
        price: { type: "number", "x-cardmesh": { label: "Price", unit: "EUR", key: true } },
      },
      required: ["price"],
    }),
  },

  async run({ grams }, { progress, signal }) {
    if (!Number.isInteger(grams) || grams < 1) {
      throw new InvalidInput("grams must be a whole number above 0");
    }
    progress("Asking the carrier");
    await sleep(200, undefined, { signal }); // Stands for fetch(carrier, { signal }).
    return { price: 4.5 + 2 * Math.ceil(grams / 1000) };
  },
};
