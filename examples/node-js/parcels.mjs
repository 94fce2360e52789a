// REACH_NODE_TOKEN=... node parcels.mjs [http://127.0.0.1:8000]

import { ReachNode } from "./reach-node.mjs";

const parcels = new Map([
  ["P1001", { city: "Leeds", held: false }],
  ["P1002", { city: "Hangzhou", held: false }],
]);

const input_schema = {
  type: "object",
  properties: { parcel_id: { type: "string", pattern: "^P\\d{4}$" } },
  required: ["parcel_id"],
};

const manifest = {
  agent_id: "parcels",
  name: "Parcels",
  version: "1",
  skills: [
    {
      name: "track_parcel",
      description: "Track a parcel 查询包裹位置",
      examples: ["Where is parcel P1001?", "Track my parcel", "包裹P1002到哪了"],
      input_schema,
      effect: "read",
      answer: {
        en: "Parcel {{ parcel_id }} is {% if held %}held {% endif %}in {{ city }}.",
        zh: "包裹 {{ parcel_id }} {% if held %}暂存{% else %}目前{% endif %}在 {{ city }}。",
      },
    },
    {
      name: "hold_parcel",
      description: "Hold a parcel at its depot 暂存包裹",
      examples: ["Hold parcel P1001", "Keep my parcel at the depot", "暂存包裹P1002"],
      input_schema,
      effect: "write",
      idempotent: true,
      answer: { en: "Parcel {{ parcel_id }} will be held.", zh: "包裹 {{ parcel_id }} 已暂存。" },
    },
  ],
};

const handlers = {
  async track_parcel({ parcel_id }, { reach }) {
    if (!parcels.has(parcel_id)) return { status: "not_found" };
    await reach.remember({ last_parcel: parcel_id });
    return { status: "ok", output: parcels.get(parcel_id) };
  },

  // Setting a flag is the same however often it is done. A write that adds something must store `idempotency_key`.
  hold_parcel({ parcel_id }) {
    if (!parcels.has(parcel_id)) return { status: "not_found" };
    return { status: "ok", output: Object.assign(parcels.get(parcel_id), { held: true }) };
  },
};

const url = process.argv[2] ?? "http://127.0.0.1:8000";
const node = new ReachNode({ url, token: process.env.REACH_NODE_TOKEN, manifest, handlers });
for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => node.stop());
await node.run().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
});
