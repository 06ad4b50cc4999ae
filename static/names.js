// Names for the codes of countries and languages, which the browser knows.

const COUNTRIES = new Intl.DisplayNames("en", { type: "region" });

function nameCountries() {
  for (const label of all("[data-country]", Element)) {
    const name = (/** @type {string} */ code) => COUNTRIES.of(code) ?? code;
    label.textContent = (label.textContent ?? "").replace(/^[A-Z]{2}(?=:|$)/, name);
  }
}

function sortCountryMenus() {
  for (const menu of all("[data-countries]", HTMLSelectElement)) {
    const chosen = menu.value;
    const countries = [...menu.options].filter((option) => option.value);
    menu.append(...countries.sort((a, b) => a.text.localeCompare(b.text)));
    menu.value = chosen;
  }
}

/**
 * A rule's sentence then shows a slip such as `uk`, which is Ukrainian.
 * @param {string} about
 * @param {Intl.DisplayNames} names
 */
function nameCodesInRules(about, names) {
  const withName = (/** @type {string} */ code) => {
    try {
      return code === "or" ? code : `${code} (${names.of(code) ?? "unknown"})`;
    } catch {
      return code;
    }
  };
  for (const list of all(`[data-values="${about}"]`, HTMLElement)) {
    list.textContent = (list.textContent ?? "").replace(/[\w-]+/g, withName);
  }
}

nameCountries();
sortCountryMenus();
nameCodesInRules("country", COUNTRIES);
nameCodesInRules("language", new Intl.DisplayNames("en", { type: "language", fallback: "none" }));
