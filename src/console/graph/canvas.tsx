import type { Point } from "@dagrejs/dagre";
import { useMemo, useRef } from "preact/hooks";
import { sentenceOf } from "#core/synced-claim.ts";
import { to } from "../address.ts";
import { Badge, toneOf } from "../ui/badge.tsx";
import { partOfClaim, useClaimTexts } from "../ui/claim.tsx";
import { shortenApart } from "../ui/short-names.ts";
import { count, shorten } from "../ui/text.tsx";
import { type Arrow, type Box, type Drawing, trailOf } from "./drawing.ts";
import { BOX, boxTowards, curveThrough, layOut, shapeOf } from "./layout.ts";
import { Viewport } from "./viewport.tsx";

/** About as many as a box has room for. */
const NAME_CHARS = 20;

interface CanvasProps {
  lineage: string;
  drawing: Drawing;
  selected: string | undefined;
}

export function Canvas({ lineage, drawing, selected }: CanvasProps) {
  const layout = useMemo(() => layOut(drawing), [shapeOf(drawing)]);
  const links = useRef(new Map<string, HTMLElement>()).current;
  const trail = selected ? trailOf(drawing, selected) : new Set<Arrow>();
  const lit = new Set([...trail].flatMap((arrow) => [arrow.from, arrow.to]));
  const { boxes, arrows } = drawing;
  const textOf = useClaimTexts(lineage);
  const nameOf = ({ of }: Box) => sentenceOf(of, textOf) ?? ("key" in of ? of.key : of.id);
  const names = boxes.map(nameOf);
  const short = useMemo(() => shortenApart(names, NAME_CHARS), [JSON.stringify(names)]);
  const past = new Set(boxes.flatMap((box) => (box.past ? box.id : [])));
  const telling = selected
    ? [...trail]
    : arrows.filter((arrow) => arrow.required && !past.has(arrow.to));
  const moved = new Map(
    telling.flatMap(({ from, pinned }) => (pinned === undefined ? [] : [[from, pinned]])),
  );
  // Later arrows lie on top.
  const layer = (arrow: Arrow) =>
    trail.has(arrow) ? 2 : Number(arrow.required && arrow.status !== "fresh");
  const origin = Math.min(...[...lit].map((id) => layout.centres.get(id)?.x ?? Infinity));
  // The graph is one stop for the Tab key, and the arrow keys move inside it.
  const entry =
    boxes.find(({ id }) => id === selected) ??
    boxes.find((box) => !box.past && toneOf(box.status) !== "good") ??
    boxes[0];
  // With nothing picked, new revisions must not pull the view from where the user put it.
  const focus = useMemo(
    () => entry && layout.centres.get(entry.id),
    [selected, selected && layout],
  );
  const move = (from: string) => (event: KeyboardEvent) => {
    const next = event.altKey || event.metaKey ? undefined : boxTowards(layout, from, event.key);
    if (next === undefined) return;
    event.preventDefault();
    links.get(next)?.focus();
  };

  return (
    <Viewport width={layout.width} height={layout.height} focus={focus} leftmost={origin}>
      <svg class={trail.size > 0 ? "arrows traced" : "arrows"} aria-hidden="true">
        {[...arrows]
          .sort((a, b) => layer(a) - layer(b))
          .map((arrow) => (
            <Line
              key={arrow.id}
              arrow={arrow}
              course={layout.courses.get(arrow.id) ?? []}
              lit={trail.has(arrow)}
            />
          ))}
      </svg>
      <ul class="boxes" aria-label="Graph">
        {boxes.map((box) => {
          const { id, of } = box;
          const { x = 0, y = 0 } = layout.centres.get(id) ?? {};
          const pinned = box.status === "current" ? moved.get(id) : undefined;
          const status = pinned === undefined ? box.status : "moved";
          const look = [
            "box",
            "key" in of && "fact",
            toneOf(status),
            box.past && "past",
            lit.has(id) && "lit",
          ];
          return (
            <li
              key={id}
              style={{
                left: `${x - BOX.width / 2}px`,
                top: `${y - BOX.height / 2}px`,
                width: `${BOX.width}px`,
                height: `${BOX.height}px`,
              }}
            >
              <a
                ref={(link) => void (link ? links.set(id, link) : links.delete(id))}
                class={look.filter(Boolean).join(" ")}
                href={"key" in of ? to.fact(lineage, of) : to.artifact(lineage, of)}
                data-box={id}
                aria-current={id === selected}
                tabIndex={box === entry ? 0 : -1}
                draggable={false}
                onKeyDown={move(id)}
              >
                <Title of={of} name={nameOf(box)} short={short.get(nameOf(box))} />{" "}
                <Face
                  box={box}
                  status={status}
                  note={
                    "key" in of && sentenceOf(of, textOf) !== undefined
                      ? partOfClaim(of.key)
                      : pinned === undefined
                        ? box.note
                        : `${pinned} → ${box.note}`
                  }
                />
              </a>
            </li>
          );
        })}
      </ul>
    </Viewport>
  );
}

function Title({
  of,
  name,
  short = name,
}: {
  of: Box["of"];
  name: string;
  short: string | undefined;
}) {
  // Wide letters may still not fit. It is then the start that gives way.
  const [, head, tail] = /^(.+)(….*)$/s.exec(short) ?? [];
  return (
    <span class="title" title={name}>
      {"key" in of && of.source && <span class="dim source">{of.source} /&nbsp;</span>}
      {short === name ? (
        <bdi>{name}</bdi>
      ) : (
        <>
          <span class="spoken">{name}</span>
          <bdi class="shortened" aria-hidden="true">
            <span>{head ?? short}</span>
            {tail}
          </bdi>
        </>
      )}
      {"revision" in of && <span class="dim">@{of.revision}</span>}
    </span>
  );
}

function Face({ box: { undrawn }, status, note }: { box: Box; status: string; note: string }) {
  return (
    <>
      <span class="line">
        <Badge status={status} />{" "}
        <bdi class="dim" title={note}>
          {shorten(note)}
        </bdi>
      </span>
      {undrawn > 0 && <span class="undrawn"> +{count(undrawn, "input")}</span>}
    </>
  );
}

function Line({ arrow, course, lit }: { arrow: Arrow; course: Point[]; lit: boolean }) {
  const { x = 0, y = 0 } = course.at(-1) ?? {};
  const points = [...course.slice(0, -1), { x: x - 7, y }];
  const [start = { x, y }, next = start] = points;
  const tone = arrow.required && arrow.status !== "fresh" ? toneOf(arrow.status) : "plain";
  return (
    <g class={[tone, !arrow.required && "optional", lit && "lit"].filter(Boolean).join(" ")}>
      <path d={curveThrough(points)} />
      <path class="head" d={`M${x - 1} ${y}l-8 -4.5v9z`} />
      {arrow.narrow && (
        <svg
          x={(start.x + next.x) / 2}
          y={(start.y + next.y) / 2}
          overflow="visible"
          aria-hidden="true"
        >
          <rect x={-23} y={-9} width={46} height={18} rx={9} />
          <text y={4}>narrow</text>
        </svg>
      )}
    </g>
  );
}
