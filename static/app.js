// Comfort only: every page works without this file.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T[]}
 */
function all(selector, type) {
  return [...document.querySelectorAll(selector)].flatMap((element) =>
    element instanceof type ? [element] : [],
  );
}

/**
 * The clipboard API is missing on plain HTTP, which a server on a local network often is.
 * @param {string} text
 * @returns {Promise<boolean>}
 */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const field = document.createElement("textarea");
    field.className = "visually-hidden";
    field.value = text;
    document.body.append(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    return copied;
  }
}

function enableCopyButtons() {
  for (const button of all("[data-copy]", HTMLButtonElement)) {
    button.hidden = false;
    button.addEventListener("click", async () => {
      const outcome = (await copy(button.dataset.copy ?? "")) ? "Copied" : "Not copied";
      const labels = [button, ...all("#announcer", HTMLElement)];
      for (const label of labels) label.textContent = outcome;
      button.focus();
      setTimeout(() => {
        for (const label of labels) label.textContent = label === button ? "Copy" : "";
      }, 2000);
    });
  }
  // Paste, Enter, Enter: the new link is on the clipboard.
  for (const button of all(".result [data-copy]", HTMLButtonElement)) {
    button.setAttribute("aria-describedby", "made short-url");
    button.focus();
  }
}

/** On a page that shows a new link or token, a reload would send its form again. */
function forgetSentForm() {
  if (document.querySelector(".result, #token")) history.replaceState(null, "", location.href);
}

/** The server writes times in the zone that this cookie names. */
function shareTimeZone() {
  const { zone: used, root } = document.documentElement.dataset;
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `snowlink_zone=${zone}`;
  const isStored = () => document.cookie.split("; ").includes(cookie);
  if (used === undefined || isStored()) return;
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
  document.cookie = `${cookie}; path=${root || "/"}; max-age=31536000; samesite=lax`;
  if (zone !== used && isStored() && document.querySelector("time, .figures, .pills")) {
    location.replace(location.href.split("#")[0]);
  }
}

function enableSelectAll() {
  const boxes = all(".links input[type=checkbox]", HTMLInputElement);
  for (const label of all("[data-select-all]", HTMLElement)) label.hidden = false;
  for (const master of all("[data-select-all] input", HTMLInputElement)) {
    master.form?.addEventListener("change", (event) => {
      if (event.target === master) for (const box of boxes) box.checked = master.checked;
      const ticked = boxes.filter((box) => box.checked).length;
      master.checked = ticked === boxes.length;
      master.indeterminate = ticked > 0 && !master.checked;
    });
  }
}

/** Only for a pointer: with arrow keys, each option passed would load a page. */
function submitFiltersOnChange() {
  for (const select of all("[data-submit]", HTMLSelectElement)) {
    let byPointer = false;
    select.addEventListener("pointerdown", () => {
      byPointer = true;
    });
    select.addEventListener("keydown", () => {
      byPointer = false;
    });
    select.addEventListener("change", () => byPointer && select.form?.requestSubmit());
  }
}

/** The server refuses such a file too, but a browser shows that only once it has sent it all. */
function refuseLargeFiles() {
  for (const input of all("[data-max-mib]", HTMLInputElement)) {
    input.addEventListener("change", () => {
      const most = Number(input.dataset.maxMib);
      const isTooLarge = (input.files?.[0]?.size ?? 0) > most * 2 ** 20;
      input.setCustomValidity(isTooLarge ? `An upload has ${most} MiB at most.` : "");
      input.reportValidity();
    });
  }
}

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

function nameCountries() {
  const names = new Intl.DisplayNames("en", { type: "region" });
  for (const label of all("[data-country]", HTMLElement)) {
    const code = label.textContent ?? "";
    if (/^[A-Z]{2}$/.test(code)) label.textContent = names.of(code) ?? code;
  }
}

shareTimeZone();
forgetSentForm();
enableCopyButtons();
enableSelectAll();
submitFiltersOnChange();
refuseLargeFiles();
enableChartKeys();
nameCountries();
