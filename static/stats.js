// Reports.

/** The least time between two refreshes. */
const REFRESH_MILLIS = 5000;
/** After a refresh, the page waits this many times as long as that took. */
const REFRESH_REST = 20;
const LONGEST_REST_MILLIS = 60_000;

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

/**
 * Replaces the element that has the ID of `fresh`. What was open stays open, and the focus stays.
 * @param {Element} fresh
 */
function replaceLivePart(fresh) {
  const shown = document.getElementById(fresh.id);
  if (!shown) return;
  const open = [...shown.querySelectorAll("details[open]")].map((details) => details.id);
  const stops = () => [...shown.querySelectorAll("a, summary, .bar")];
  const focused = document.activeElement ?? document.body;
  const address = focused.getAttribute("href");
  const place = stops().indexOf(focused);

  shown.replaceChildren(...fresh.childNodes);
  for (const details of shown.querySelectorAll("details")) details.open = open.includes(details.id);
  if (place < 0) return;
  const sameLink = stops().find((stop) => address && stop.getAttribute("href") === address);
  const next = sameLink ?? stops()[place];
  if (next instanceof HTMLElement || next instanceof SVGElement) {
    next.focus({ preventScroll: true });
  }
}

/** While a report is in view, asks for its page again and takes over what has changed. */
function keepReportFresh() {
  if (!document.querySelector("#report")) return;
  const markup = (/** @type {Element[]} */ parts) => parts.map((part) => part.innerHTML).join();
  let shown = markup(all("[data-live]", Element));

  /** Says whether the report is still there. A login or a share may have ended. */
  const refresh = async () => {
    const response = await fetch(location.href, { headers: { accept: "text/html" } });
    if (!response.ok) return false;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const parts = [...page.querySelectorAll("[data-live]")];
    if (parts.length > 0 && markup(parts) !== shown && getSelection()?.isCollapsed !== false) {
      shown = markup(parts);
      parts.forEach(replaceLivePart);
      nameCountries();
      enableChartKeys();
    }
    return parts.length > 0;
  };
  let failures = 0;
  const refreshAndWait = async () => {
    const start = performance.now();
    if (!document.hidden) {
      failures = (await refresh().catch(() => false)) ? 0 : failures + 1;
      // One failure may be a busy moment.
      for (const notice of all("#outdated", HTMLElement)) notice.hidden = failures < 2;
    }
    const rest = Math.max((performance.now() - start) * REFRESH_REST, failures * REFRESH_MILLIS);
    setTimeout(refreshAndWait, Math.min(Math.max(REFRESH_MILLIS, rest), LONGEST_REST_MILLIS));
  };
  setTimeout(refreshAndWait, REFRESH_MILLIS);
}

// Before anything changes the page, so that it is compared as the server wrote it.
keepReportFresh();
enableChartKeys();
