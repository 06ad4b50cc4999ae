// The form of a link, and its QR code.

/** A form without times yet takes them in the browser's zone, with or without a login. */
function useBrowserZone() {
  const times = all("input[type=datetime-local]", HTMLInputElement);
  if (times.some((time) => time.defaultValue)) return;
  for (const zone of all("[name=tz]", HTMLInputElement)) zone.value = browserZone();
  for (const hint of all("input[type=datetime-local] + .hint", HTMLElement)) {
    hint.textContent = `In ${browserZone()} time.`;
  }
}

/** The target has a box of several lines only so that all of it can be read. */
function submitTargetOnEnter() {
  for (const target of all("#url", HTMLTextAreaElement)) {
    target.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      target.form?.requestSubmit(all(".save-bar button", HTMLButtonElement)[0]);
    });
  }
}

/** @param {string} url */
function splitUrl(url) {
  const [, start = "", query = "", fragment = ""] = url.match(/^([^?#]*)\??([^#]*)(.*)$/s) ?? [];
  return { start, query, fragment };
}

/**
 * Changes one parameter and no other byte, as the server does for a page without this script.
 * @param {string} url
 * @param {string} name
 * @param {string} value Empty to remove the parameter.
 */
function withParameter(url, name, value) {
  const { start, query, fragment } = splitUrl(url);
  const pairs = query ? query.split("&") : [];
  const isMeant = (/** @type {string} */ pair) => pair.split("=")[0] === name;
  const place = pairs.findIndex(isMeant);
  if (place < 0 && !value) return url;
  const escaped = encodeURIComponent(value).replaceAll("'", "%27");
  if (value) pairs[place < 0 ? pairs.length : place] = `${name}=${escaped}`;
  const kept = value ? pairs : pairs.filter((pair) => !isMeant(pair));
  return `${start}${kept.length > 0 ? "?" : ""}${kept.join("&")}${fragment}`;
}

/** The campaign fields and the target follow each other. */
function linkCampaignFields() {
  const fields = all("[data-campaign]", HTMLInputElement);
  const [target] = [...all("#url", HTMLTextAreaElement), ...all("#url", HTMLInputElement)];
  if (fields.length === 0) return;
  const readTarget = () => new URLSearchParams(splitUrl(target.value.trim()).query);
  let known = readTarget();
  // A field that was filled in before the target is kept, and the server adds it.
  target.addEventListener("input", () => {
    const current = readTarget();
    for (const field of fields) {
      const value = current.get(field.name);
      if (value !== known.get(field.name)) field.value = value ?? "";
    }
    known = current;
  });
  for (const field of fields) {
    field.addEventListener("input", () => {
      if (!target.value.trim()) return;
      target.value = withParameter(target.value.trim(), field.name, field.value.trim());
      known = readTarget();
    });
  }
}

/** A datalist completes a whole value, so each choice gets the tags before it in front. */
function completeTags() {
  for (const field of all("[data-tags]", HTMLInputElement)) {
    const inUse = [...(field.list?.options ?? [])].map((option) => option.value);
    const offer = () => {
      const before = field.value.match(/^.*,\s*/s)?.[0] ?? "";
      const chosen = before.split(",").map((tag) => tag.trim());
      const others = inUse.filter((tag) => !chosen.includes(tag));
      field.list?.replaceChildren(...others.map((tag) => new Option("", before + tag)));
    };
    field.addEventListener("input", offer);
    offer();
  }
}

function previewQrCode() {
  for (const picture of all("[data-qr]", HTMLImageElement)) {
    picture.addEventListener("load", () => {
      picture.hidden = false;
    });
    picture.addEventListener("error", () => {
      picture.hidden = true;
    });
    picture.closest("form")?.addEventListener("change", () => {
      const controls = all("#color, #background, [name=logo]:checked", HTMLInputElement);
      const style = new URLSearchParams(controls.map(({ name, value }) => [name, value]));
      const key = all("#alias", HTMLSelectElement)[0] ?? all("#alias", HTMLInputElement)[0];
      style.set("key", key?.value ?? "");
      picture.src = `${picture.dataset.qr}&${style}`;
    });
  }
}

useBrowserZone();
submitTargetOnEnter();
linkCampaignFields();
completeTags();
previewQrCode();
