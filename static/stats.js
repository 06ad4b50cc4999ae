// Reports.

/** The chart becomes one tab stop, with arrow keys between its bars. */
function enableChartKeys() {
  const bars = all(".bar", SVGGElement);
  bars.forEach((bar, place) => {
    bar.tabIndex = place === bars.length - 1 ? 0 : -1;
    bar.addEventListener("keydown", (event) => {
      const to = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: bars.length - 1 };
      const next = bars[new Map(Object.entries(to)).get(event.key) ?? -1];
      if (!next) return;
      event.preventDefault();
      bar.tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
    });
  });
}

enableChartKeys();
