// The list of links, and what is done to many of them.

function enableSelection() {
  const rows = all(".links input[type=checkbox]", HTMLInputElement);
  const [wholePage] = all("[data-select-all]", HTMLInputElement);
  const [allMatching] = all(".bulk [name=all]", HTMLInputElement);
  const [label] = all("#selected", HTMLElement);
  if (!wholePage) return;

  /** @param {EventTarget | null} changed */
  const update = (changed) => {
    for (const master of [wholePage, allMatching]) {
      if (master && changed === master) for (const row of rows) row.checked = master.checked;
    }
    const ticked = rows.filter((row) => row.checked).length;
    wholePage.checked = ticked === rows.length;
    wholePage.indeterminate = ticked > 0 && !wholePage.checked;
    if (allMatching && !wholePage.checked) allMatching.checked = false;
    const total = document.querySelector("#count")?.textContent;
    label.textContent = `${allMatching?.checked ? total : ticked} selected`;
  };
  wholePage.hidden = false;
  wholePage.form?.addEventListener("change", (event) => update(event.target));
  update(allMatching?.checked ? allMatching : null);
}

/** The way back from a link leads to the list as this tab last showed it. */
function rememberList() {
  if (document.querySelector(".filters")) {
    sessionStorage.list = location.search.includes("made=") ? "" : location.search;
  }
  for (const link of all("[data-back]", HTMLAnchorElement)) link.search = sessionStorage.list ?? "";
}

/** A long edit asks for its next stretch by itself. */
function continueEdits() {
  for (const form of all("[data-continues]", HTMLFormElement)) {
    for (const button of form.querySelectorAll("button")) button.hidden = true;
    // Sent before the page has loaded, it takes this page's place in the history.
    form.submit();
  }
}

function enableRenameButtons() {
  const [from, to] = all("#from, #to", HTMLInputElement);
  for (const button of all("[data-rename]", HTMLButtonElement)) {
    button.hidden = false;
    button.addEventListener("click", () => {
      from.value = button.dataset.rename ?? "";
      to.value = from.value;
      to.focus();
      to.select();
    });
  }
}

enableSelection();
continueEdits();
enableRenameButtons();
rememberList();
