/** Sending one request, and sending it again when that is safe and may help. */

import type { Schemas } from "./types.js";

export interface Options {
  /** Where `keepwell serve` runs. */
  url: string;
  /** An API key or a sign-in token, or a function that gives a fresh one. */
  apiKey: string | (() => string | Promise<string>);
  /** How often to try again. 4 unless given. */
  retries?: number;
  fetch?: typeof fetch;
}

export interface CallOptions {
  /** Give the same key to repeat a write safely from another process. By default, a new UUID. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

export class KeepwellError extends Error {
  override name = "KeepwellError";
  readonly code: Schemas["Error"]["code"];
  /** The field of the request that was at fault, if one was. */
  readonly field?: string;

  constructor(
    problem: Schemas["Error"],
    readonly status?: number,
    options?: ErrorOptions,
  ) {
    super(problem.message, options);
    this.code = problem.code;
    this.field = problem.field;
  }
}

const GATEWAY_FAULTS = [502, 503, 504];
const LONGEST_PAUSE_MS = 10_000;

export async function send(server: Options, route: string, body: unknown, call: CallOptions) {
  const url = `${server.url.replace(/\/$/, "")}/v1/${route}`;
  const key = typeof server.apiKey === "string" ? server.apiKey : await server.apiKey();
  const request = {
    method: "POST",
    headers: new Headers({
      Authorization: `Bearer ${key}`,
      "Content-Type": "application/json",
      // Every attempt has the same key, so a write whose answer was lost is made once.
      "Idempotency-Key": call.idempotencyKey ?? crypto.randomUUID(),
    }),
    body: JSON.stringify(body),
    signal: call.signal,
  };
  for (let attempt = 0; ; attempt++) {
    const isLast = attempt >= (server.retries ?? 4);
    let pause = 100 * 3 ** attempt;
    try {
      const response = await (server.fetch ?? fetch)(url, request);
      if (response.ok) return await response.json();
      const asked = response.headers.get("Retry-After");
      const error = await errorIn(response);
      if (isLast || !(asked || GATEWAY_FAULTS.includes(response.status))) throw error;
      pause = Number(asked) * 1000 || pause;
    } catch (cause) {
      if (cause instanceof KeepwellError || call.signal?.aborted) throw cause;
      const message = `No answer from ${url}. Check that \`keepwell serve\` runs there.`;
      if (isLast) throw new KeepwellError({ code: "unavailable", message }, undefined, { cause });
    }
    const jittered = Math.min(pause, LONGEST_PAUSE_MS) * (1 + Math.random() / 2);
    await new Promise((resolve) => setTimeout(resolve, jittered));
  }
}

async function errorIn(response: Response): Promise<KeepwellError> {
  const problem = await response.json().catch(() => null);
  const message = `Status ${response.status} did not come from Keepwell. Check the URL and any proxy.`;
  return new KeepwellError(
    problem?.code ? problem : { code: "unavailable", message },
    response.status,
  );
}
