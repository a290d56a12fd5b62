// Light or dark: the system's choice, unless the user picked the other.

const STORED = "linkmill.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(STORED) ?? systemTheme();
  dispatchEvent(new Event("themechange"));
}

export function toggleTheme() {
  const next = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem(STORED);
  else localStorage.setItem(STORED, next);
  applyTheme();
}

systemIsDark.addEventListener("change", applyTheme);
