import { useMemo } from "preact/hooks";
import { escapeUnseen, UNSEEN } from "#core/unseen.ts";

const UNSEEN_RUN = new RegExp(`((?:${UNSEEN.source})+)`, "u");
const JSON_STRING = /("[^"\\]*(?:\\.[^"\\]*)*")/;

/** Somebody's text with its unseen characters marked. Its direction does not reach the text around it. */
export function Exact({ text }: { text: string }) {
  return (
    <bdi class="exact" dir="ltr">
      {text.split(UNSEEN_RUN).map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          <mark key={index} class="warn" title="A character that would not be seen">
            {escapeUnseen(part)}
          </mark>
        ),
      )}
    </bdi>
  );
}

/** All of a value. Each string stands alone, so right-to-left text cannot move a number beside it. */
export function ExactJson({ value }: { value: unknown }) {
  const text = JSON.stringify(value, null, 2);
  const parts = useMemo(
    () =>
      text
        .split(JSON_STRING)
        .map((part, index) => (index % 2 === 0 ? part : <Exact key={index} text={part} />)),
    [text],
  );
  return <pre>{parts}</pre>;
}

/** What a person or an agent wrote, set apart from the console's own words. */
export function Quote({ text }: { text: string }) {
  return (
    <blockquote>
      {text.split(/\r?\n/).map((line, index) => (
        <p key={index}>
          <Exact text={line} />
        </p>
      ))}
    </blockquote>
  );
}
