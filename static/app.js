// What any page may have. The files of this folder are served as one script, with this one first.
// Every page works without it.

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

/**
 * @param {HTMLButtonElement} button
 * @param {string} outcome Empty to have the button as it was.
 */
function showCopied(button, outcome) {
  const isCopied = outcome === "Copied";
  button.classList.toggle("copied", isCopied);
  button.querySelector("use")?.setAttribute("href", isCopied ? "#icon-check" : "#icon-copy");
  for (const label of button.querySelectorAll("span")) label.textContent = outcome || "Copy";
  for (const announcer of all("#announcer", HTMLElement)) announcer.textContent = outcome;
}

function enableCopyButtons() {
  for (const button of all("[data-copy]", HTMLButtonElement)) {
    button.hidden = false;
    button.addEventListener("click", async () => {
      showCopied(button, (await copy(button.dataset.copy ?? "")) ? "Copied" : "Not copied");
      button.focus();
      setTimeout(() => showCopied(button, ""), 2000);
    });
  }
  // Paste, Enter, Enter: the new link is on the clipboard.
  for (const button of all(".result [data-copy]", HTMLButtonElement)) {
    button.setAttribute("aria-describedby", "made short-url");
    button.focus();
  }
}

/** Pressed where it is offered, the bookmarklet could only shorten that page. */
function explainBookmarklet() {
  for (const link of all("[data-bookmarklet]", HTMLAnchorElement)) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      alert("Drag this button to your bookmarks bar, and press it there.");
    });
  }
}

function browserZone() {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** The server writes times in the zone that this cookie names. */
function shareTimeZone() {
  const { zone: used, root, posted } = document.documentElement.dataset;
  const cookie = `snowlink_zone=${browserZone()}`;
  const isStored = () => document.cookie.split("; ").includes(cookie);
  if (used === undefined || isStored()) return;
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
  document.cookie = `${cookie}; path=${root || "/"}; max-age=31536000; samesite=lax`;
  const showsTimes = document.querySelector("time, .figures");
  const isShownOnce = posted !== undefined || document.querySelector("#notice");
  if (browserZone() !== used && isStored() && showsTimes && !isShownOnce) location.reload();
}

/** A key goes to its field if the page has one, and else follows its link in the account menu. */
function enableShortcuts() {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !["/", "n"].includes(key)) return;
    const field = all(`[data-shortcut="${key}"]`, HTMLInputElement)[0];
    // No URL starts with a slash, so the field that has the focus at first lets it through.
    const isFree = key === "/" && target instanceof Element && target.matches("#url:invalid");
    const isTyping =
      target instanceof Element && target.matches("input:not([type=checkbox]), textarea, select");
    if (isTyping && !(isFree && field)) return;
    const link = all(`[data-shortcut="${key}"]`, HTMLAnchorElement)[0];
    if (field || link) event.preventDefault();
    if (field) {
      field.focus();
      field.select();
    } else {
      link?.click();
    }
  });
}

function enableMenus() {
  for (const menu of all(".menu", HTMLDetailsElement)) {
    document.addEventListener("click", (event) => {
      if (!event.composedPath().includes(menu)) menu.open = false;
    });
    menu.addEventListener("keydown", (event) => {
      if (event.key !== "Escape") return;
      menu.open = false;
      menu.querySelector("summary")?.focus();
    });
  }
}

shareTimeZone();
enableCopyButtons();
explainBookmarklet();
enableShortcuts();
enableMenus();
