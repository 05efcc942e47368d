/** Each route's request and answer, picked out of the generated `api.ts`. */

import type { components, paths } from "./api.js";

export type Schemas = components["schemas"];
export type Scope = Schemas["Scope"];

/** A path under /v1, such as "recall" or "session/append". */
export type Route = { [P in keyof paths]: P extends `/v1/${infer R}` ? R : never }[keyof paths];

type Post<R extends Route> = paths[`/v1/${R}`]["post"];
type Json<T> = T extends { content: { "application/json": infer Body } } ? Body : never;

export type Request<R extends Route> = Json<NonNullable<Post<R>["requestBody"]>>;
export type Answer<R extends Route> = Json<Post<R>["responses"][200]>;

export type ScopedRoute = { [R in Route]: Request<R> extends { scope: Scope } ? R : never }[Route];
export type Arguments<R extends ScopedRoute> = Omit<Request<R>, "scope">;

type Page<Item> = { items: Item[]; next_cursor: string | null };
export type PagedRoute = {
  [R in ScopedRoute]: Answer<R> extends Page<unknown> ? R : never;
}[ScopedRoute];
export type ItemOf<R extends PagedRoute> = Answer<R> extends Page<infer Item> ? Item : never;
