// Clicks over time, as bars. The pointer and the arrow keys read out single ones.

import { fill, h } from "../lib/dom.js";
import { compact, date, dateTime, plural, timeFormat } from "../lib/format.js";

const HEIGHT = 230;
const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
).flat();
const dayLabel = timeFormat({ month: "short", day: "numeric" });
const hourLabel = timeFormat({ weekday: "short", hour: "numeric" });

/**
 * Bars are placed by their index, since a day is not always 24 hours long.
 * @param {Api.Stats} stats
 * @param {HTMLElement} host
 * @param {(index: number | null) => void} onPoint
 * @returns {uPlot.Options}
 */
function plotOptions({ series, interval }, host, onPoint) {
  const style = getComputedStyle(host);
  const color = (/** @type {string} */ name) => () => style.getPropertyValue(name);
  const axis = { stroke: color("--muted"), font: `12px ${style.fontFamily}`, ticks: { show: false } };
  const label = interval === "hour" ? hourLabel : dayLabel;
  return {
    width: host.clientWidth,
    height: HEIGHT,
    padding: [10, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    hooks: { setCursor: [(plot) => onPoint(plot.cursor.idx ?? null)] },
    scales: {
      x: { time: false, range: [-0.5, series.length - 0.5] },
      y: { range: (_plot, _min, max) => [0, Math.max(4, max * 1.1)] },
    },
    axes: [
      {
        ...axis,
        size: 32,
        gap: 8,
        space: 80,
        grid: { show: false },
        incrs: [1, 2, 3, 6, 12, 24, 30, 60, 90, 180, 365, 730, 1825],
        values: (_plot, ticks) => ticks.map((index) => (series[index] ? label(series[index].time) : "")),
      },
      {
        ...axis,
        size: 46,
        space: 44,
        grid: { stroke: color("--line"), width: 1 },
        incrs: WHOLE_STEPS,
        values: (_plot, ticks) => ticks.map((tick) => compact(tick)),
      },
    ],
    series: [
      {},
      {
        width: 0,
        fill: color("--chart"),
        points: { show: false },
        paths: uPlot.paths.bars?.({ size: [0.7, 56], radius: [0.15, 0] }),
      },
    ],
  };
}

/**
 * @param {Api.Stats} stats
 * @param {AbortSignal} signal
 */
export function clickChart(stats, signal) {
  const { series, interval, timeZone } = stats;
  const caption = `Clicks per ${interval}, ${timeZone} time`;
  const readout = h("p", { class: "readout", "aria-live": "polite" }, caption);
  const label = `${caption}. The arrow keys read out each ${interval}.`;
  const host = h("div", { class: "plot", tabindex: 0, role: "img", "aria-label": label });
  /** @type {uPlot | undefined} */
  let plot;
  /** @type {number | null} */
  let pointed = null;

  /** @param {number | null} index */
  function readOut(index) {
    if (index === pointed) return;
    pointed = index;
    const point = series[index ?? -1];
    if (!point) return fill(readout, caption);
    const when = (interval === "hour" ? dateTime : date)(point.time);
    fill(
      readout,
      `${when}: `,
      h("strong", {}, plural(point.clicks, "click")),
      `, ${plural(point.botClicks, "bot")}`,
    );
  }

  host.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || !plot) return;
    event.preventDefault();
    const last = series.length - 1;
    const index = pointed === null ? last : Math.min(Math.max(pointed + step, 0), last);
    plot.setCursor({ left: plot.valToPos(index, "x"), top: 0 });
  };

  // The chart can be drawn only once its place on the page has a width.
  const sizes = new ResizeObserver(() => {
    if (!host.clientWidth) return;
    if (plot) return plot.setSize({ width: host.clientWidth, height: HEIGHT });
    const data = /** @type {uPlot.AlignedData} */ ([[...series.keys()], series.map((point) => point.clicks)]);
    plot = new uPlot(plotOptions(stats, host, readOut), data, host);
  });
  sizes.observe(host);
  addEventListener("themechange", () => plot?.redraw(), { signal });
  signal.addEventListener("abort", () => {
    sizes.disconnect();
    plot?.destroy();
  });
  return h("div", "chart", readout, host);
}
