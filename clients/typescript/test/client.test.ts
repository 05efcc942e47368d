/** Runs against the server that KEEPWELL_URL and KEEPWELL_API_KEY name: see scripts/test-client. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Keepwell, type Options } from "../src/index.js";

const server = { url: process.env.KEEPWELL_URL!, apiKey: process.env.KEEPWELL_API_KEY! };
const newUser = (options: Partial<Options> = {}) =>
  new Keepwell({ ...server, ...options }).scope({ user: crypto.randomUUID() });

test("what one user said is recalled for them alone, until it is revoked", async () => {
  const ana = newUser();
  const { record } = await ana.remember("We release on Tuesdays", { kind: "process", ttl: "P30D" });
  assert.equal((await ana.recall("when do we release?"))[0].text, record.text);
  assert.match((await ana.context("when do we release?")).text, /Tuesdays/);
  assert.deepEqual(await newUser().recall("when do we release?"), []);
  await ana.call("revoke", { id: record.id });
  assert.deepEqual(await ana.recall("when do we release?"), []);
});

test("a write whose answer is lost is sent again and made once", async () => {
  let attempts = 0;
  const ana = newUser({
    fetch: async (...request) => {
      const response = await fetch(...request);
      if (++attempts === 1) throw new TypeError("the connection dropped");
      return attempts === 2 ? new Response("Bad Gateway", { status: 502 }) : response;
    },
  });
  await ana.append("s", [{ role: "user", content: "Hello" }]);
  assert.equal(attempts, 3);
  assert.equal((await ana.call("session/messages", { session_id: "s" })).items.length, 1);
});

test("a list is read to its last page", async () => {
  const ana = newUser();
  const said = ["Bo owns billing", "The logo is green", "Lunch is at noon"];
  for (const text of said) await ana.remember(text);
  const found = [];
  for await (const record of ana.all("records", { page_size: 2 })) found.push(record.text);
  assert.deepEqual(found, said);
});

test("a wrong argument fails to compile, and its error names the field", async () => {
  // @ts-expect-error
  const call = newUser().recall("release", { limit: "ten" });
  await assert.rejects(call, { code: "invalid_input", status: 400, field: "limit" });
});

test("a bad key is not tried again, and a silent server is", async () => {
  let attempts = 0;
  const counted: typeof fetch = (...request) => (attempts++, fetch(...request));
  const badKey = newUser({ apiKey: "kw_1_wrong", fetch: counted });
  await assert.rejects(badKey.recall("release"), { code: "access_denied", status: 401 });
  const silent = newUser({ retries: 2, fetch: () => (attempts++, Promise.reject(new TypeError())) });
  await assert.rejects(silent.recall("release"), { code: "unavailable" });
  assert.equal(attempts, 1 + 3);
});

test("a label that is undefined does not widen the scope", () => {
  assert.throws(() => new Keepwell(server).scope({ user: "ana", project: undefined }), /project/);
});
