import type { Point } from "@dagrejs/dagre";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../ui/icon.tsx";
import { BOX } from "./layout.ts";

const ZOOM = { least: 0.1, readable: 0.75, most: 1.6, step: 1.25 };

const PADDING = 24;

interface ViewportProps {
  width: number;
  height: number;
  /** Brought into view whenever it moves. */
  focus: Point | undefined;
  /** The x of a box to the left of the focus, also shown if there is room. */
  leftmost: number;
  children: ComponentChildren;
}

/** Pans by the browser's own scrolling, which already serves touch, wheel and keyboard. */
export function Viewport({ width, height, focus, leftmost, children }: ViewportProps) {
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState({ width, height });
  const [chosen, setChosen] = useState<number>();
  const fitting = Math.min(1, room.width / width, room.height / height);
  const scale = chosen ?? Math.max(ZOOM.readable, fitting);
  const zoomTo = (next: number) => setChosen(Math.min(ZOOM.most, Math.max(ZOOM.least, next)));

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const measure = () =>
      setRoom({ width: element.offsetWidth - 1, height: element.offsetHeight - 1 });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element || !focus) return;
    const { clientWidth, clientHeight, scrollLeft, scrollTop } = element;
    const [x, y] = [focus.x * scale, focus.y * scale];
    const reach = (BOX.width / 2) * scale + PADDING;
    const left = Math.max(
      x + reach - clientWidth,
      Math.min(scrollLeft, x - reach, leftmost * scale - reach),
    );
    const level = y - BOX.height > scrollTop && y + BOX.height < scrollTop + clientHeight;
    element.scrollTo(left, level ? scrollTop : y - clientHeight / 2);
  }, [focus?.x, focus?.y, leftmost, scale]);

  const drag = ({ pointerType, buttons, movementX, movementY }: PointerEvent) => {
    if (pointerType === "mouse" && buttons === 1) frame.current?.scrollBy(-movementX, -movementY);
  };

  return (
    <div class="viewport">
      <div class="frame" ref={frame} onPointerMove={drag}>
        <div class="extent" style={{ width: `${width * scale}px`, height: `${height * scale}px` }}>
          <div
            class="sheet"
            style={{ width: `${width}px`, height: `${height}px`, transform: `scale(${scale})` }}
          >
            {children}
          </div>
        </div>
      </div>
      <div class="zoom">
        <button type="button" aria-label="Zoom in" onClick={() => zoomTo(scale * ZOOM.step)}>
          <Icon name="plus" />
        </button>
        <button type="button" aria-label="Zoom out" onClick={() => zoomTo(scale / ZOOM.step)}>
          <Icon name="minus" />
        </button>
        <button type="button" aria-label="Fit the graph" onClick={() => zoomTo(fitting)}>
          <Icon name="fit" />
        </button>
      </div>
    </div>
  );
}
