/** A client for Keepwell's HTTP API. Arguments and results have the API's own field names. */

import { type CallOptions, type Options, send } from "./transport.js";
import type {
  Answer,
  Arguments,
  ItemOf,
  PagedRoute,
  Request,
  Route,
  Schemas,
  Scope,
  ScopedRoute,
} from "./types.js";

export { KeepwellError } from "./transport.js";
export type { Answer, Arguments, CallOptions, Options, Request, Route, Schemas, Scope };

export class Keepwell {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  /** The memory of one user, with any of the other labels. A label that is undefined throws. */
  scope(labels: Scope): Memory {
    return new Memory(this, labels);
  }

  /** Any route, such as `call("store/erase", { user: "ana" })`. */
  call<R extends Route>(route: R, body: Request<R>, options: CallOptions = {}): Promise<Answer<R>> {
    return send(this.#options, route, body, options);
  }
}

export class Memory {
  readonly #store: Keepwell;
  readonly #scope: Scope;

  constructor(store: Keepwell, scope: Scope) {
    // JSON would drop such a label, and so a failed look-up would widen the scope.
    const missing = Object.entries(scope).find(([, value]) => value === undefined);
    if (missing) throw new TypeError(`The label ${missing[0]} is undefined. Give it a value.`);
    this.#store = store;
    this.#scope = { ...scope };
  }

  /** Keep a person's word. */
  remember(text: string, options: Omit<Arguments<"remember">, "text"> = {}) {
    return this.call("remember", { ...options, text });
  }

  /** Offer a model's claim, which the policy may keep waiting. */
  propose(text: string, options: Omit<Arguments<"propose">, "text"> = {}) {
    return this.call("propose", { ...options, text });
  }

  /** The best records and turns. */
  async recall(query: string, options: Omit<Arguments<"recall">, "query"> = {}) {
    return (await this.call("recall", { page_size: 1000, ...options, query })).items;
  }

  /** Text for a model's prompt. */
  context(query?: string, options: Omit<Arguments<"context">, "query"> = {}) {
    return this.call("context", { ...options, query });
  }

  /** Store messages of a conversation. */
  append(session: string, messages: Schemas["Message"][]) {
    return this.call("session/append", { session_id: session, messages });
  }

  /** Any route of a scope, such as `call("revoke", { id })`. */
  call<R extends ScopedRoute>(route: R, given: Arguments<R>, options?: CallOptions) {
    return this.#store.call(route, { ...given, scope: this.#scope } as Request<R>, options);
  }

  /** Every item of a route that answers in pages, such as `all("records", {})`. */
  async *all<R extends PagedRoute>(route: R, given: Arguments<R>): AsyncGenerator<ItemOf<R>> {
    let cursor: string | null = null;
    do {
      const page = (await this.call(route, { ...given, cursor })) as {
        items: ItemOf<R>[];
        next_cursor: string | null;
      };
      yield* page.items;
      cursor = page.next_cursor;
    } while (cursor);
  }
}
