// What any form may have.

/** The answer to a form then reloads as a plain page, without the browser's question. */
function forgetSentForm() {
  if ("posted" in document.documentElement.dataset) history.replaceState(null, "", location.href);
}

/** Back may bring a page out of memory as it was before its form changed things. */
function refreshAfterBack() {
  let wasSent = false;
  document.addEventListener("submit", () => {
    wasSent = true;
  });
  addEventListener("pageshow", (event) => {
    if (event.persisted && wasSent) location.reload();
  });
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

/** A form that is no upload otherwise becomes one when it has a file. */
function sendChosenFiles() {
  for (const input of all("[type=file]", HTMLInputElement)) {
    input.addEventListener("change", () => {
      if (input.form) input.form.enctype = "multipart/form-data";
    });
  }
}

function hideButtonsForBrowsersWithoutScript() {
  for (const button of all("[data-without-script]", HTMLElement)) button.hidden = true;
}

function askBeforeLosingChanges() {
  for (const form of all("[data-keeps-changes]", HTMLFormElement)) {
    let isChanged = false;
    form.addEventListener("input", () => {
      isChanged = true;
    });
    form.addEventListener("submit", () => {
      isChanged = false;
    });
    addEventListener("beforeunload", (event) => isChanged && event.preventDefault());
  }
}

function enableRevealButtons() {
  for (const button of all("[data-reveal]", HTMLButtonElement)) {
    const field = button.previousElementSibling;
    if (!(field instanceof HTMLInputElement)) continue;
    /** @param {boolean} isShown */
    const show = (isShown) => {
      field.type = isShown ? "text" : "password";
      button.setAttribute("aria-pressed", String(isShown));
    };
    button.hidden = false;
    button.addEventListener("click", () => show(field.type === "password"));
    // Browsers remember what is sent from a text field.
    field.form?.addEventListener("submit", () => show(false));
  }
}

/** A colour picker cannot be empty, so a text field beside it holds the value. */
function enableColorPickers() {
  for (const picker of all("[data-picks]", HTMLInputElement)) {
    for (const field of all(`#${picker.dataset.picks}`, HTMLInputElement)) {
      const follow = () => {
        picker.value = /^#[0-9a-f]{6}$/i.test(field.value) ? field.value : field.placeholder;
      };
      follow();
      picker.hidden = false;
      field.addEventListener("input", follow);
      picker.addEventListener("input", () => {
        field.value = picker.value;
      });
    }
  }
}

forgetSentForm();
refreshAfterBack();
submitFiltersOnChange();
refuseLargeFiles();
sendChosenFiles();
hideButtonsForBrowsersWithoutScript();
askBeforeLosingChanges();
enableRevealButtons();
enableColorPickers();
