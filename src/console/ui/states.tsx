import type { ComponentChildren } from "preact";
import type { Loaded } from "../load.ts";
import type { Tone } from "./badge.tsx";
import { exactly } from "./time.tsx";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children && <div>{children}</div>}
    </div>
  );
}

export function Notice(props: {
  tone: Tone;
  title: ComponentChildren;
  children?: ComponentChildren;
}) {
  return (
    <div class={`notice ${props.tone}`}>
      <strong>{props.title}</strong>
      {props.children}
    </div>
  );
}

export function Failure(props: { error: Error; retry(): void; loadedAt?: string | undefined }) {
  const { error, retry, loadedAt } = props;
  return (
    <div role="alert" class={`notice ${loadedAt ? "warn" : "bad"}`}>
      <strong>
        {loadedAt ? `Out of date: last loaded at ${exactly(loadedAt)}` : "This could not be loaded"}
      </strong>
      <p>{error.message}</p>
      <button type="button" onClick={retry}>
        Try again
      </button>
    </div>
  );
}

/** Draws what was loaded. What could not be loaded again is greyed, so that an old "fresh" misleads nobody. */
export function Show<Data>(props: {
  loaded: Loaded<Data>;
  children(data: Data): ComponentChildren;
}) {
  const { data, error, retry, loadedAt, behind } = props.loaded;
  return (
    <>
      {error && <Failure error={error} retry={retry} loadedAt={loadedAt} />}
      {data !== undefined && (
        <div class={error ? "loaded outdated" : "loaded"} aria-busy={behind}>
          {props.children(data)}
        </div>
      )}
      {data === undefined && !error && (
        <div class="loading" role="status">
          Loading…
        </div>
      )}
    </>
  );
}
