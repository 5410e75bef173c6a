import { useRef } from "preact/hooks";
import { describeUnasked, type SpanningOptions } from "#client/pages.ts";
import type { CallOptions } from "#client/transport.ts";
import { Notice } from "./states.tsx";

/** For a list that spans history's databases: the options for each load of it, and a notice to show. */
export function useUnasked() {
  const unasked = useRef<number[]>([]);
  return {
    noting(options: CallOptions): SpanningOptions {
      unasked.current = [];
      const onUnaskedDatabases = (numbers: number[]) => {
        unasked.current = numbers;
      };
      return { ...options, onUnaskedDatabases };
    },
    notice: unasked.current.length > 0 && (
      <Notice tone="warn" title="This list is not complete">
        <p>{describeUnasked(unasked.current)}</p>
      </Notice>
    ),
  };
}
