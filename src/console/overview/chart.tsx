import type { Overview, Period } from "#core/schemas/overview.ts";
import { exactly } from "../ui/time.tsx";

const HEIGHT = 100;
/** One denial among thousands of allows must still be seen. */
const THINNEST = 4;

/** From the bottom of a bar to its top. */
const SERIES = [
  ["denied", "bad"],
  ["wouldDeny", "warn"],
  ["allowed", "good"],
] as const;

const sumOf = ({ allowed, denied, wouldDeny }: Period) => allowed + denied + wouldDeny;

function Bar({ period, x, most }: { period: Period; x: number; most: number }) {
  const { at, allowed, denied, wouldDeny } = period;
  let top = HEIGHT;
  return (
    <g>
      <title>{`From ${exactly(at)}: ${allowed} allowed, ${denied} denied, ${wouldDeny} in shadow`}</title>
      <rect class="slot" x={x} y={0} width={1} height={HEIGHT} />
      {SERIES.filter(([series]) => period[series] > 0).map(([series, tone]) => {
        const height = Math.max(THINNEST, (period[series] / most) * (HEIGHT - 2 * THINNEST));
        top -= height;
        return <rect key={series} class={tone} x={x + 0.1} y={top} width={0.8} height={height} />;
      })}
    </g>
  );
}

export function Chart({ window, periods, allowed, denied }: Overview) {
  const most = Math.max(...periods.map(sumOf));
  const busiest = Math.max(...periods.map((period) => period.allowed + period.denied));
  const unit = window === "hour" ? "minute" : "hour";
  return (
    <figure class="chart">
      <svg
        role="img"
        aria-label={`Decisions by the ${unit}: ${allowed} allowed and ${denied.count} denied in the last ${window}`}
        viewBox={`0 0 ${periods.length} ${HEIGHT}`}
        preserveAspectRatio="none"
      >
        {periods.map((period, x) => (
          <Bar key={period.at} period={period} x={x} most={most} />
        ))}
      </svg>
      <figcaption class="dim small">
        <span>{window === "hour" ? "An hour" : "A day"} ago</span>
        {busiest > 0 && (
          <span>
            At most {busiest.toLocaleString("en")} in one {unit}
          </span>
        )}
        <span>Now</span>
      </figcaption>
    </figure>
  );
}
